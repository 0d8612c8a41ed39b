// Package httpapi is the HTTP side of the routes that take a client key: it
// authenticates a request, reads its body and hands it to the gateway.
package httpapi

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"launchpad/internal/access"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway"
	"launchpad/internal/gateway/answer"
	"launchpad/internal/gateway/endpoint"
	"launchpad/meter"
)

type api struct{ gateway *gateway.Gateway }

// Register adds the routes. It must come before the console's, since it also looks at their requests.
func Register(routes gin.IRouter, g *gateway.Gateway) {
	a := api{g}
	routes.Use(allowBrowsers, catchModelList)
	routes.POST("/v1/messages", a.post(endpoint.Messages, a.serve))
	routes.POST("/v1/chat/completions", a.post(endpoint.Chat, a.serve))
	routes.POST("/v1/responses", a.post(endpoint.Responses, a.serve))
	routes.POST("/v1/completions", a.post(endpoint.Completions, a.serve))
	routes.POST("/v1/rerank", a.post(endpoint.Rerank, a.serve))
	routes.POST("/v1/embeddings", a.post(endpoint.Embeddings, a.serve))
	routes.POST("/v1/messages/count_tokens", a.post(endpoint.MessagesCount, a.countTokens))
	routes.POST("/v1/responses/input_tokens", a.post(endpoint.Responses, a.countTokens))
	routes.GET("/v1/responses", refuseWebSocket)
	a.registerManaged(routes)
	routes.GET("/v1/usage", a.get(a.showUsage))
	routes.GET("/v1/models", a.get(a.showModels))
	routes.GET("/v1/models/*name", a.get(a.showModels))
}

// A handler that returns an error has written nothing.
type handler func(*gin.Context, gateway.Incoming) error

// post authenticates a request and reads its body.
func (a api) post(e endpoint.Endpoint, handle handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		in, err := a.authenticate(c.Request, e)
		if err != nil {
			refuseUnread(c.Writer, c.Request, e.Codec(), gateway.Explain(err))
			return
		}
		in.Memory = a.gateway.Reserve(in.Caller)
		defer in.Memory.Release()
		body, failure := readBody(c.Request, in.Memory)
		if failure != nil {
			in.Memory.Release()
			id := a.gateway.RecordRefusal(in, failure).String()
			c.Header("Request-Id", id)
			c.Header("X-Request-Id", id)
			refuseUnread(c.Writer, c.Request, e.Codec(), failure)
			return
		}
		in.Body = body
		if err := handle(c, in); err != nil {
			answer.Refuse(c.Writer, e.Codec(), gateway.Explain(err))
		}
	}
}

// get authenticates a request to a route that every dialect shares.
func (a api) get(handle handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		e := guessEndpoint(c.Request)
		in, err := a.authenticate(c.Request, e)
		if err == nil {
			err = handle(c, in)
		}
		if err != nil {
			answer.Refuse(c.Writer, e.Codec(), gateway.Explain(err))
		}
	}
}

// guessEndpoint picks the dialect of an error, for a request whose route does not say.
func guessEndpoint(r *http.Request) endpoint.Endpoint {
	if r.Header.Get("Anthropic-Version") != "" || strings.Contains(r.URL.Path, "/messages") {
		return endpoint.Messages
	}
	return endpoint.Chat
}

func (a api) authenticate(r *http.Request, e endpoint.Endpoint) (gateway.Incoming, error) {
	secret := secretOf(r.Header)
	caller, err := a.gateway.Authenticate(secret)
	return gateway.Incoming{Endpoint: e, Caller: caller, Secret: secret, Header: r.Header, Traffic: meter.Production}, err
}

// secretOf prefers whichever header holds a key of ours, since an agent may also send a provider's from its environment.
func secretOf(header http.Header) string {
	var bearer string
	if scheme, token, _ := strings.Cut(header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		bearer = strings.TrimSpace(token)
	}
	if strings.HasPrefix(bearer, access.KeyPrefix) {
		return bearer
	}
	return cmp.Or(header.Get("X-Api-Key"), bearer)
}

func (a api) serve(c *gin.Context, in gateway.Incoming) error {
	in.Arrived = arrivedEarlier(c.Request)
	in.Move = func(body []byte, arrived time.Time) { forwardRead(c.Writer, c.Request, body, arrived) }
	a.gateway.Serve(c.Request.Context(), c.Writer, in)
	return nil
}

func (a api) countTokens(c *gin.Context, in gateway.Incoming) error {
	tokens, err := a.gateway.CountTokens(c.Request.Context(), in)
	if err != nil {
		return err
	}
	count := gin.H{"input_tokens": tokens}
	if in.Endpoint == endpoint.Responses {
		count["object"] = "response.input_tokens"
	}
	c.JSON(http.StatusOK, count)
	return nil
}

func (a api) showUsage(c *gin.Context, in gateway.Incoming) error {
	usage, err := a.gateway.Usage(in)
	if err != nil {
		return err
	}
	body, err := json.Marshal(usage)
	if err != nil {
		return err
	}
	c.Header("Cache-Control", "no-store")
	answer.WriteJSON(c.Writer, http.StatusOK, body)
	return nil
}

// showModels describes the named model, or lists them all.
func (a api) showModels(c *gin.Context, in gateway.Incoming) error {
	name := strings.TrimPrefix(c.Param("name"), "/")
	if name == "" {
		answer.WriteJSON(c.Writer, http.StatusOK, dialect.AppendModels(nil, a.gateway.Models(in)))
		return nil
	}
	model, err := a.gateway.Model(in, name)
	if err != nil {
		return err
	}
	answer.WriteJSON(c.Writer, http.StatusOK, dialect.AppendModel(nil, model))
	return nil
}

// refuseWebSocket gives the status on which Codex falls back to plain HTTP.
func refuseWebSocket(c *gin.Context) {
	failure := &dialect.Error{Status: http.StatusUpgradeRequired, Message: "WebSockets are not supported; POST the request instead"}
	answer.Refuse(c.Writer, endpoint.Responses.Codec(), failure)
}
