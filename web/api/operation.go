package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"

	"launchpad/internal/admin"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
	"launchpad/web/serve"
)

// operation is what the OpenAPI document says of a route. Programs depend on its id and its status.
type operation struct {
	// pattern is a method and a path under Prefix, such as "GET /clients".
	pattern string
	id      string
	// status is that of a success.
	status int
	// needs is the right that the service will ask for. A caller who lacks it is
	// told so before the request is read, and not what is wrong with the request.
	needs   admin.Right
	summary string
}

// An option changes something else about an operation.
type option = func(*huma.Operation)

// call is what a handler knows of its request, besides the input.
type call struct {
	// ctx ends when the caller leaves.
	ctx context.Context
	who admin.Principal
	// ifMatch is the revision in the If-Match header, or setting.Any.
	ifMatch setting.Revision
}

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

// route adds an operation whose handler returns the answer's body.
func route[In, Out any](a *api, op operation, handle func(call, *In) (Out, error), options ...option) {
	register(a, op, options, func(c call, in *In) (*body[Out], error) {
		out, err := handle(c, in)
		return &body[Out]{out}, err
	})
}

// command adds an operation that answers with no body.
func command[In any](a *api, op operation, handle func(call, *In) error, options ...option) {
	register(a, op, options, func(c call, in *In) (*none, error) {
		return nil, handle(c, in)
	})
}

// stream adds an operation whose handler returns what writes the answer.
func stream[In any](a *api, op operation, prepare func(call, *In) (http.HandlerFunc, error), options ...option) {
	register(a, op, options, func(c call, in *In) (*huma.StreamResponse, error) {
		write, err := prepare(c, in)
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			request := humagin.Unwrap(ctx)
			write(request.Writer, request.Request)
		}}, err
	})
}

// download adds an operation that answers with a file of rows.
func download[In any](a *api, op operation, prepare func(call, *In) (admin.Download, error), options ...option) {
	stream(a, op, func(c call, in *In) (http.HandlerFunc, error) {
		file, err := prepare(c, in)
		return func(w http.ResponseWriter, r *http.Request) { serve.Download(w, r, a.log, file) }, err
	}, append(options, answersWithFile("text/csv", "The file, streamed."))...)
}

func answersWithFile(mediaType, description string) option {
	return func(op *huma.Operation) {
		op.Responses = map[string]*huma.Response{"200": {Description: description, Content: map[string]*huma.MediaType{mediaType: {}}}}
	}
}

func register[In, Out any](a *api, op operation, options []option, handle func(call, *In) (*Out, error)) {
	method, path, _ := strings.Cut(op.pattern, " ")
	described := huma.Operation{
		Method:        method,
		Path:          Prefix + path,
		OperationID:   op.id,
		DefaultStatus: op.status,
		Summary:       op.summary,
		Tags:          []string{strings.Split(path, "/")[1]},
		Middlewares:   huma.Middlewares{a.refuseWithout(op.needs), a.refuseUnusedQuery, rememberIfMatch},
	}
	for _, apply := range options {
		apply(&described)
	}
	huma.Register(a.huma, described, func(ctx context.Context, in *In) (*Out, error) {
		seen, err := ifMatch(&described, ctx.Value(ifMatchKey{}).([]string))
		if err != nil {
			return nil, a.explain(err)
		}
		out, err := handle(call{ctx: ctx, who: principalOf(ctx), ifMatch: seen}, in)
		if seen != setting.Any && problem.Is(err, problem.KindStale) {
			return nil, huma.Error412PreconditionFailed(err.Error())
		}
		if err != nil {
			return nil, a.explain(err)
		}
		return out, nil
	})
}

func (a *api) refuseWithout(right admin.Right) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		if err := principalOf(ctx.Context()).Check(right); err != nil {
			refuse(humagin.Unwrap(ctx), a.explain(err))
			return
		}
		next(ctx)
	}
}
