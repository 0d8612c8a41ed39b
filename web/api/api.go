// Package api is the admin API: JSON over HTTP, described by OpenAPI. It takes
// only bearer tokens, so a browser's cookie can never be made to call it.
package api

import (
	"log/slog"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"launchpad/internal/admin"
)

// Prefix starts the path of every route.
const Prefix = "/api/v1"

// Deps is what the admin API is served from.
type Deps struct {
	Service *admin.Service
	Gate    *admin.Gate
	Log     *slog.Logger
	// URL is where clients reach the daemon, for the links that answers hold.
	URL string
}

type api struct {
	service *admin.Service
	gate    *admin.Gate
	log     *slog.Logger
	url     string
	huma    huma.API
}

// Register adds the routes to group, which belongs to router.
func Register(router *gin.Engine, group *gin.RouterGroup, deps Deps) {
	config := huma.DefaultConfig("Launchpad admin API", "1")
	config.Info.Description = "Money is always an exact decimal string, in dollars. A name in a path is percent-encoded. " +
		"A setting has a revision, which its answers give as their ETag or in their body. Send it as If-Match with a change, " +
		"which is then refused with 412 if someone else has changed that setting since. A setting with no stored value has the revision unset."
	config.OpenAPIPath = Prefix + "/openapi"
	config.DocsPath = ""
	config.SchemasPath = ""
	config.CreateHooks = nil
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}

	a := &api{service: deps.Service, gate: deps.Gate, log: deps.Log, url: deps.URL}
	a.huma = humagin.NewWithGroup(router, group.Group("", a.authenticate, assumeJSON), config)
	a.status()
	a.models()
	a.usage()
	a.void()
	a.statements()
	a.teams()
	a.clients()
	a.keys()
	a.limits()
	a.policy()
	a.alerts()
	a.clientImports()
	a.prices()
	a.gpus()
	a.capacity()
	a.conversations()
	a.benchmarks()
	a.tiers()
	a.providers()
	a.aliases()
	a.autoRouting()
	a.guard()
	a.responseCache()
	a.playground()
	a.captures()
	a.ownCapture(group)
	a.administrators()
	a.tokens()
	a.signOn()
	a.people()
	a.raiseRequests()
	a.activity()
	a.backups()
	a.upgrade()
	a.settings()
	a.health(group)
}

// schemaName puts a domain type's package before its name, since two packages may each have a Change.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name := huma.DefaultSchemaNamer(t, hint)
	pkg := path.Base(t.PkgPath())
	if pkg == "spec" {
		pkg = "engine" // Its types are an engine's settings.
	}
	if pkg == "api" || !strings.HasPrefix(t.PkgPath(), "launchpad/") {
		return name
	}
	return strings.ToUpper(pkg[:1]) + pkg[1:] + name
}

// assumeJSON reads every body as JSON, since curl -d calls it a form.
func assumeJSON(c *gin.Context) { c.Request.Header.Set("Content-Type", "application/json") }
