package driver

import (
	"context"
	"time"

	"launchpad/internal/dialect"
)

// Server is one family of running engines, whoever started them.
type Server struct {
	// Name is also what the server gives as owned_by in its list of models.
	Name     string
	NeedsGPU bool
	// Preempts is true if the server may put a running request back in its queue.
	Preempts bool
	// ClosesAfterStream is true if it closes a connection after a stream, without having said that it would.
	ClosesAfterStream bool
	// BatchTokens is the most prompt tokens that it reads between two moves of its counters. It is 0 if there is no bound.
	BatchTokens int64
	// ExtraHangTimeout is added to the model's hang_timeout.
	ExtraHangTimeout time.Duration
	// CacheAdvice tells an administrator how to make the server report cached tokens.
	CacheAdvice string

	// profile says which request fields the server accepts.
	profile dialect.Profile
	// recognise, if set, identifies a server that does not give its Name as owned_by.
	recognise func(context.Context, *Client) (bool, error)
	// inspect, if set, adds what the server's own routes tell.
	inspect func(context.Context, *Client, *Facts) error
	// count, if set, measures the prompt of a chat request.
	count func(context.Context, *Client, []byte) (int64, error)
	// metrics names the Prometheus samples that are read.
	metrics map[string]metricRole
}

// unknownServer is any other OpenAI-compatible server. Many copy vLLM's /tokenize.
var unknownServer = &Server{Name: "unknown", count: countByChat}

// ServerNamed returns the server with that Name, or else the one for servers that are not known.
func ServerNamed(name string) *Server {
	for _, server := range servers {
		if server.Name == name {
			return server
		}
	}
	return unknownServer
}
