// Package api is the admin API: JSON over HTTP, described by OpenAPI. It takes
// only bearer tokens, so a browser's cookie can never be made to call it.
package api

import (
	"context"
	"errors"
	"net/http"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"launchpad/internal/admin"
	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

// Prefix starts the path of every route.
const Prefix = "/api/v1"

type api struct {
	*admin.Service
	huma huma.API
}

// Register adds the routes to group, which belongs to router.
func Register(router *gin.Engine, group *gin.RouterGroup, service *admin.Service) {
	config := huma.DefaultConfig("Launchpad admin API", "1")
	config.Info.Description = "Money is always an exact decimal string, in dollars. A name in a path is percent-encoded."
	config.OpenAPIPath = Prefix + "/openapi"
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}

	a := &api{Service: service}
	a.huma = humagin.NewWithGroup(router, group.Group("", a.authorize, assumeJSON), config)
	a.status()
	a.models()
	a.usage()
	a.teams()
	a.clients()
	a.keys()
	a.limits()
	a.policy()
	a.alerts()
	a.clientImports()
	a.prices()
	a.gpus()
	a.tiers()
	a.providers()
	a.aliases()
	a.autoRouting()
	a.responseCache()
	a.playground()
	a.administrators()
	a.tokens()
	a.activity()
	a.backups()
	a.health(group)
}

// schemaName puts a domain type's package before its name, since two packages may each have a Change.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name, pkg := huma.DefaultSchemaNamer(t, hint), path.Base(t.PkgPath())
	if pkg == "api" || !strings.HasPrefix(t.PkgPath(), "launchpad/") {
		return name
	}
	return strings.ToUpper(pkg[:1]) + pkg[1:] + name
}

// assumeJSON reads every body as JSON, since curl -d calls it a form.
func assumeJSON(c *gin.Context) { c.Request.Header.Set("Content-Type", "application/json") }

// none is a request with no parameters, or an answer with no body.
type none struct{}

// body is a request or an answer that is only a JSON body.
type body[T any] struct{ Body T }

type named struct {
	Name string `path:"name"`
}

type identified struct {
	ID string `path:"id"`
}

// route adds an operation such as "GET /clients". handle gets the actor's name,
// and returns the answer's body.
func route[In, Out any](a *api, pattern, summary string, handle func(by string, in *In) (Out, error)) {
	huma.Register(a.huma, operation(pattern, summary), func(ctx context.Context, in *In) (*body[Out], error) {
		out, err := handle(actor(ctx), in)
		return &body[Out]{out}, a.explain(err)
	})
}

// command is route for an operation that answers with no body.
func command[In any](a *api, pattern, summary string, handle func(by string, in *In) error) {
	huma.Register(a.huma, operation(pattern, summary), func(ctx context.Context, in *In) (*none, error) {
		return nil, a.explain(handle(actor(ctx), in))
	})
}

func operation(pattern, summary string) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	op := huma.Operation{
		Method: method, Path: Prefix + path, Summary: summary,
		OperationID: strings.NewReplacer(" a ", "-", " an ", "-", " the ", "-", "'s ", "-", " ", "-").Replace(strings.ToLower(summary)),
		Tags:        []string{strings.Split(path, "/")[1]},
	}
	if strings.HasPrefix(summary, "Create") {
		op.DefaultStatus = http.StatusCreated
	}
	return op
}

var statusOf = map[problem.Kind]int{
	problem.KindInvalid:  http.StatusUnprocessableEntity,
	problem.KindNotFound: http.StatusNotFound,
	problem.KindConflict: http.StatusConflict,
}

// explain turns an error into an answer. Only a problem's text is for the caller.
func (a *api) explain(err error) error {
	if err == nil {
		return nil
	}
	if store.IsFull(err) {
		return huma.NewError(http.StatusInsufficientStorage, store.FullAdvice)
	}
	p, ok := errors.AsType[*problem.Error](err)
	if !ok {
		a.Log.Error("admin API request failed", "error", err)
		return huma.Error500InternalServerError("the request failed; the daemon's log has the cause")
	}
	if p.Field == "" {
		return huma.NewError(statusOf[p.Kind], p.Message)
	}
	return huma.NewError(statusOf[p.Kind], p.Error(), &huma.ErrorDetail{Location: p.Field, Message: p.Message})
}

// NotFound answers a path under Prefix that has no route.
func NotFound(c *gin.Context) {
	refuse(c, huma.Error404NotFound("there is no such route; "+Prefix+"/openapi.json lists them"))
}

func refuse(c *gin.Context, err huma.StatusError) {
	c.Header("Content-Type", "application/problem+json")
	c.AbortWithStatusJSON(err.GetStatus(), err)
}
