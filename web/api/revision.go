package api

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"

	"launchpad/internal/admin"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

const ifMatchHeader = "If-Match"

// tagged is an answer with the revision of what it holds.
type tagged[T any] struct {
	ETag string `header:"ETag" doc:"The revision of what is in the answer. Send it as If-Match with a change."`
	Body T
}

// revised adds an operation on one setting. Its answer has the setting's revision
// as its ETag, and if it is a change, it takes If-Match.
func revised[In, Out any](a *api, op operation, handle func(call, *In) (setting.Current[Out], error), options ...option) {
	if op.needs == admin.Change {
		options = append(options, takesIfMatch)
	}
	register(a, op, options, func(c call, in *In) (*tagged[Out], error) {
		current, err := handle(c, in)
		answer := &tagged[Out]{Body: current.Value}
		if current.Revision != setting.Any {
			answer.ETag = strconv.Quote(string(current.Revision))
		}
		return answer, err
	})
}

// at pairs a value with its revision.
func at[T any](revision setting.Revision, value T) setting.Current[T] {
	return setting.Current[T]{Value: value, Revision: revision}
}

// takesIfMatch says that an operation's handler passes call.ifMatch on to the service.
func takesIfMatch(op *huma.Operation) {
	op.Parameters = append(op.Parameters, &huma.Param{
		Name:        ifMatchHeader,
		In:          "header",
		Description: "A revision, from an ETag or from an answer's body. If given, the change is refused with 412 unless that is still the current one.",
		Schema:      &huma.Schema{Type: huma.TypeString},
	})
	if op.Responses == nil {
		op.Responses = map[string]*huma.Response{}
	}
	problemBody := map[string]*huma.MediaType{"application/problem+json": {Schema: &huma.Schema{Ref: "#/components/schemas/ErrorModel"}}}
	op.Responses["412"] = &huma.Response{Description: "Someone else has changed this since the revision in If-Match.", Content: problemBody}
	op.Responses["default"] = &huma.Response{Description: "Error", Content: problemBody}
}

type ifMatchKey struct{}

// rememberIfMatch puts the If-Match headers in the context, which is all that a handler gets of its request.
func rememberIfMatch(ctx huma.Context, next func(huma.Context)) {
	next(huma.WithValue(ctx, ifMatchKey{}, humagin.Unwrap(ctx).Request.Header.Values(ifMatchHeader)))
}

// ifMatch reads the revision that a request to change something is conditional on. It
// refuses one that the operation would not check, since the caller would think it safe.
func ifMatch(op *huma.Operation, headers []string) (setting.Revision, error) {
	header := strings.TrimSpace(strings.Join(headers, ","))
	if header == "" || header == "*" || op.Method == http.MethodGet {
		return setting.Any, nil
	}
	if !slices.ContainsFunc(op.Parameters, func(param *huma.Param) bool { return param.Name == ifMatchHeader }) {
		return setting.Any, problem.Invalid(ifMatchHeader, "cannot be used here, since this operation changes nothing that has a revision")
	}
	// A proxy that compresses an answer marks its ETag as weak.
	revision := strings.Trim(strings.TrimPrefix(header, "W/"), `"`)
	if revision == "" || strings.ContainsAny(revision, `", `) {
		return setting.Any, problem.Invalid(ifMatchHeader, `must be one revision, such as "3"`)
	}
	return setting.Revision(revision), nil
}

// seen is the revision that the caller saw, for an operation whose body can name one too. The header comes first.
func (c call) seen(inBody setting.Revision) setting.Revision { return cmp.Or(c.ifMatch, inBody) }
