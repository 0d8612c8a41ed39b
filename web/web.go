// Package web puts the console and the admin API on the daemon's router.
//
// It is HTTP only: what a person may do is in package admin. Package api offers
// that as JSON, console offers it as pages, ui holds the components that pages are
// made of, and serve sends the files that both offer. Package oauth signs devices
// in, and scim takes people and groups from an identity provider.
package web

import (
	"log/slog"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"launchpad/internal/admin"
	"launchpad/web/api"
	"launchpad/web/console"
	"launchpad/web/oauth"
	"launchpad/web/scim"
)

// Deps is what the console and the admin API are served from.
type Deps struct {
	Service *admin.Service
	Gate    *admin.Gate
	Log     *slog.Logger
	// URL is where clients reach the daemon, for when no browser is asking.
	URL  string
	Site console.Site
}

// Web is the console and the admin API.
type Web struct {
	api     api.Deps
	console *console.Console
	oauth   oauth.Deps
	scim    scim.Deps
}

// New returns the console and the admin API of a daemon.
func New(deps Deps) *Web {
	signOn := admin.NewSignOn(deps.Service)
	return &Web{
		oauth:   oauth.Deps{SignOn: signOn, Log: deps.Log, Origin: deps.Site.Origin},
		scim:    scim.Deps{SignOn: signOn, Log: deps.Log, URL: deps.URL},
		api:     api.Deps{Service: deps.Service, Gate: deps.Gate, Log: deps.Log, URL: deps.URL},
		console: console.New(deps.Service, deps.Gate, deps.Site, deps.Log),
	}
}

// Register adds the routes. It makes router match on the escaped path, so that
// a name can hold a slash.
func (w *Web) Register(router *gin.Engine) {
	router.UseRawPath = true
	group := router.Group("", harden, decodeParams)
	api.Register(router, group, w.api)
	w.console.Register(group)
	oauth.Register(group, w.oauth)
	scim.Register(group, w.scim)
}

// NotFound answers a path that has no route: in JSON under /api, else with a page.
func (w *Web) NotFound(c *gin.Context) {
	harden(c)
	if strings.HasPrefix(c.Request.URL.Path, "/api/") {
		api.NotFound(c)
	} else {
		w.console.NotFound(c)
	}
}

func harden(c *gin.Context) {
	c.Header("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "+
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Referrer-Policy", "same-origin")
	c.Header("Cache-Control", "no-store")
}

// decodeParams decodes path parameters again, since gin reads a plus in one as a space.
func decodeParams(c *gin.Context) {
	if c.Request.URL.RawPath == "" {
		// Gin matched on the decoded path, and left the values alone.
		return
	}
	segments := strings.Split(c.Request.URL.RawPath, "/")
	c.Params = c.Params[:0]
	for i, part := range strings.Split(c.FullPath(), "/") {
		if name, ok := strings.CutPrefix(part, ":"); ok {
			// The server has already refused bad escapes.
			value, _ := url.PathUnescape(segments[i])
			c.AddParam(name, value)
		}
	}
}
