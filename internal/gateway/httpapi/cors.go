package httpapi

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/rs/cors"
)

// anyOrigin lets every page call the inference routes. That gives a page nothing
// without a key, since those routes take no cookie. The console and the admin API have no CORS.
var anyOrigin = cors.New(cors.Options{
	AllowedOrigins:      []string{"*"},
	AllowedMethods:      []string{http.MethodGet, http.MethodPost},
	AllowedHeaders:      []string{"*"},
	ExposedHeaders:      []string{"*"},
	AllowPrivateNetwork: true,
	MaxAge:              2 * 60 * 60,
})

// allowBrowsers answers the preflights of the inference routes, and lets pages read their answers.
func allowBrowsers(c *gin.Context) {
	if c.GetHeader("Origin") == "" || !isForInference(c.Request.URL.Path) {
		return
	}
	anyOrigin.HandlerFunc(c.Writer, c.Request)
	if c.Request.Method == http.MethodOptions && c.GetHeader("Access-Control-Request-Method") != "" {
		c.AbortWithStatus(http.StatusNoContent)
	}
}

// isForInference is false for the other routes under /v1/, such as those that read captured turns.
func isForInference(path string) bool {
	route, isUnderV1 := strings.CutPrefix(path, "/v1")
	return isUnderV1 && (slices.Contains(routeEndings, route) || strings.HasPrefix(route, "/models/"))
}
