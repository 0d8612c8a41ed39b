package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"launchpad/internal/access"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/embeddings"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/dialect/responses"
	"launchpad/internal/gateway/socket"
	"launchpad/meter"
)

// Register adds the routes that take a client key.
func (g *Gateway) Register(r gin.IRouter) {
	r.POST("/v1/messages", g.handle(messages.Codec{}, g.generate))
	r.POST("/v1/messages/count_tokens", g.handle(messages.Codec{}, g.countTokens))
	r.POST("/v1/chat/completions", g.handle(chat.Codec{}, g.generate))
	r.POST("/v1/responses", g.handle(responses.Codec{}, g.generate))
	r.GET("/v1/responses", refuseWebSocket)
	r.POST("/v1/embeddings", g.handle(embeddings.Codec{}, g.generate))
	r.GET("/v1/usage", g.handle(nil, g.showUsage))
	r.GET("/v1/models", g.handle(nil, g.listModels))
	r.GET("/v1/models/*name", g.handle(nil, g.showModel))
}

// A handler that returns an error has written nothing.
type handler func(*gin.Context, Incoming) error

// handle authenticates and reads the body. A nil codec is for routes that every dialect shares.
func (g *Gateway) handle(codec dialect.Codec, h handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		codec := codec
		if codec == nil {
			codec = guessCodec(c.Request)
		}
		in := Incoming{Codec: codec, Secret: secretOf(c.Request.Header), Header: c.Request.Header, Traffic: meter.Production}
		var err error
		if in.Caller, err = g.identify(in.Secret); err == nil {
			in.room = &room{budget: &g.bodies, client: in.Caller.Client}
			in.room.leaveIntake = g.intake.enter(c.Request.Context(), in.Caller.Client, c.Request.ContentLength)
			defer in.room.free()
			in.Body, err = readBody(c.Writer, c.Request, in.room)
		}
		if err != nil {
			refuseUnread(c.Writer, c.Request, codec, err)
		} else if err := h(c, in); err != nil {
			refuse(c.Writer, codec, err)
		}
	}
}

func guessCodec(r *http.Request) dialect.Codec {
	if r.Header.Get("Anthropic-Version") != "" || strings.Contains(r.URL.Path, "/messages") {
		return messages.Codec{}
	}
	return chat.Codec{}
}

// secretOf prefers whichever header holds a key of ours: an agent may also send a provider's from its environment.
func secretOf(header http.Header) string {
	scheme, bearer, _ := strings.Cut(header.Get("Authorization"), " ")
	if bearer = strings.TrimSpace(bearer); !strings.EqualFold(scheme, "Bearer") {
		bearer = ""
	}
	if strings.HasPrefix(bearer, access.KeyPrefix) {
		return bearer
	}
	return cmp.Or(header.Get("X-Api-Key"), bearer)
}

func (g *Gateway) identify(secret string) (*access.Caller, error) {
	if secret == "" {
		return nil, &dialect.Error{Status: http.StatusUnauthorized, Code: dialect.CodeInvalidKey,
			Message: "no API key was sent; send a Launchpad key as a bearer token or in x-api-key"}
	}
	caller, err := g.Directory.Authenticate(secret, time.Now())
	switch {
	case errors.Is(err, access.ErrSuspended):
		return nil, &dialect.Error{Status: http.StatusForbidden, Message: err.Error()}
	case err != nil:
		return nil, &dialect.Error{Status: http.StatusUnauthorized, Code: dialect.CodeInvalidKey, Message: err.Error()}
	}
	return caller, nil
}

func (g *Gateway) generate(c *gin.Context, in Incoming) error {
	in.flusher = socket.FlusherFor(c.Request)
	g.Serve(c.Request.Context(), c.Writer, in)
	return nil
}

// refuseWebSocket gives the status on which Codex falls back to plain HTTP.
func refuseWebSocket(c *gin.Context) {
	refuse(c.Writer, responses.Codec{}, &dialect.Error{Status: http.StatusUpgradeRequired, Message: "WebSockets are not supported; POST the request instead"})
}

// NoRoute answers an API request that matches no route, and reports whether it was one.
func (g *Gateway) NoRoute(c *gin.Context) bool {
	path := c.Request.URL.Path
	e := &dialect.Error{Status: http.StatusNotFound, Message: fmt.Sprintf("there is no route %s %.200s", c.Request.Method, path)}
	switch {
	case strings.HasPrefix(path, "/v1/v1/"):
		e.Message += "; take /v1 off the end of the base URL"
	case path == "/chat/completions" || path == "/responses" || path == "/embeddings":
		e.Message += "; add /v1 to the end of the base URL"
	case !strings.HasPrefix(path, "/v1/"):
		return false
	}
	refuseUnread(c.Writer, c.Request, guessCodec(c.Request), e)
	return true
}
