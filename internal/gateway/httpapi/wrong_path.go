package httpapi

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"launchpad/internal/access"
	"launchpad/internal/dialect"
)

// routeEndings are what clients add to their base URL, less any /v1. One that ends another comes after it.
var routeEndings = []string{
	"/messages/count_tokens", "/messages", "/chat/completions", "/completions", "/responses/input_tokens", "/responses", "/embeddings", "/rerank", "/models",
}

// NoRoute answers a request that matches no route, if it came from an API client, and reports whether it did.
func NoRoute(c *gin.Context) bool {
	r := c.Request
	ending := endingOf(r.URL.Path)
	isPost := r.Method == http.MethodPost
	switch {
	case strings.HasPrefix(r.URL.Path, "/v1/"), isPost && ending != "":
	case strings.HasPrefix(r.URL.Path, "/api/v1/"):
		return false
	case secretOf(r.Header) != "", r.Header.Get("X-Goog-Api-Key") != "", isPost && strings.Contains(r.Header.Get("Content-Type"), "json"):
	default:
		return false
	}
	message := fmt.Sprintf("there is no route %s %.200s; %s", r.Method, r.URL.Path, advice(r, ending))
	refuseUnread(c.Writer, r, guessEndpoint(r).Codec(), &dialect.Error{Status: http.StatusNotFound, Message: message})
	return true
}

// catchModelList keeps a client whose base URL lacks /v1 from the console's page at /models.
func catchModelList(c *gin.Context) {
	if c.Request.URL.Path == "/models" && strings.HasPrefix(secretOf(c.Request.Header), access.KeyPrefix) && NoRoute(c) {
		c.Abort()
	}
}

func endingOf(path string) string {
	for _, ending := range routeEndings {
		if strings.HasSuffix(strings.TrimRight(path, "/"), ending) {
			return ending
		}
	}
	return ""
}

// advice names the base URL with which the client would have reached a route.
func advice(r *http.Request, ending string) string {
	base := "http://" + r.Host
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		base = "https://" + r.Host
	}
	switch {
	case ending == "":
		return fmt.Sprintf("Launchpad serves messages, chat completions, responses, completions, embeddings and rerank under %s/v1", base)
	case r.URL.Path == "/v1"+ending && ending == "/models":
		return "use GET"
	case r.URL.Path == "/v1"+ending:
		return "use POST"
	case strings.HasSuffix(r.URL.Path, "/v1"+ending): // The client adds /v1 itself.
		return "set the base URL to " + base
	}
	return "set the base URL to " + base + "/v1"
}
