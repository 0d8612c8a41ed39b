package httpapi

import (
	"net/http"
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
	if c.GetHeader("Origin") == "" || !strings.HasPrefix(c.Request.URL.Path, "/v1/") {
		return
	}
	anyOrigin.HandlerFunc(c.Writer, c.Request)
	if c.Request.Method == http.MethodOptions && c.GetHeader("Access-Control-Request-Method") != "" {
		c.AbortWithStatus(http.StatusNoContent)
	}
}
