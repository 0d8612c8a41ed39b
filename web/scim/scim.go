// Package scim lets an identity provider provision people and groups by SCIM 2.0
// (RFC 7643 and RFC 7644). A user who is deactivated or deleted is offboarded.
package scim

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/elimity-com/scim"
	scimerrors "github.com/elimity-com/scim/errors"
	"github.com/elimity-com/scim/optional"
	"github.com/elimity-com/scim/schema"
	"github.com/gin-gonic/gin"

	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/internal/base/problem"
	"launchpad/web/serve"
)

const (
	maxBodyBytes   = 4 << 20
	maxBodyTime    = 30 * time.Second
	maxFilterBytes = 1000
	pageSize       = 200
)

// Deps is what SCIM is served from.
type Deps struct {
	SignOn admin.SignOn
	Log    *slog.Logger
	// URL is where the identity provider reaches the daemon.
	URL string
}

// Register adds the routes. The schemas are built on first use.
func Register(router *gin.RouterGroup, deps Deps) {
	server := sync.OnceValue(func() http.Handler { return newServer(deps) })
	router.Any(pages.SCIM+"/*path", func(c *gin.Context) {
		request, refusal := admit(c, deps.SignOn)
		if refusal != nil {
			c.Header("Content-Type", "application/scim+json")
			c.JSON(refusal.Status, refusal)
			return
		}
		server().ServeHTTP(c.Writer, request)
	})
}

type provisionerKey struct{}

func provisionerOf(r *http.Request) admin.Provisioner {
	return r.Context().Value(provisionerKey{}).(admin.Provisioner)
}

// admit checks a request's token and bounds, and returns it as the library should see it.
func admit(c *gin.Context, signOn admin.SignOn) (*http.Request, *scimerrors.ScimError) {
	provisioner, err := signOn.Provisioner(serve.BearerToken(c.Request))
	if err != nil {
		c.Header("WWW-Authenticate", "Bearer")
		return nil, &scimerrors.ScimError{Status: http.StatusUnauthorized, Detail: "Send the SCIM token from Settings > Sign-on as a bearer token."}
	}
	if len(c.Query("filter")) > maxFilterBytes {
		return nil, &scimerrors.ScimErrorInvalidFilter
	}
	// Setting the deadline fails only on a closed connection.
	_ = http.NewResponseController(c.Writer).SetReadDeadline(time.Now().Add(maxBodyTime))
	body, err := io.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, maxBodyBytes))
	if err != nil {
		return nil, &scimerrors.ScimError{Status: http.StatusRequestEntityTooLarge, Detail: "The body must arrive whole, and have at most 4 MiB."}
	}
	request := c.Request.Clone(context.WithValue(c.Request.Context(), provisionerKey{}, provisioner))
	request.URL.Path = strings.TrimSuffix(strings.TrimPrefix(request.URL.Path, pages.SCIM), "/")
	if request.Method == http.MethodPatch {
		body, err = simplifyPatch(body)
		if errors.Is(err, errNothingKept) {
			request.Method = http.MethodGet
		} else if err != nil {
			return nil, &scimerrors.ScimErrorInvalidSyntax
		}
	}
	request.Body = io.NopCloser(strings.NewReader(string(body)))
	return request, nil
}

func newServer(deps Deps) http.Handler {
	schema.SetAllowStringValues(true) // Entra sends "False" for false.
	config := &scim.ServiceProviderConfig{
		SupportFiltering: true, SupportPatch: true, MaxResults: pageSize,
		AuthenticationSchemes: []scim.AuthenticationScheme{{Type: scim.AuthenticationTypeOauthBearerToken, Name: "Bearer token", Description: "The SCIM token.", Primary: true}},
	}
	types := []scim.ResourceType{
		{ID: optional.NewString("User"), Name: "User", Endpoint: "/Users", Schema: schema.CoreUserSchema(), Handler: users{explainer{deps.Log}}},
		{ID: optional.NewString("Group"), Name: "Group", Endpoint: "/Groups", Schema: schema.CoreGroupSchema(), Handler: groups{explainer{deps.Log}}},
	}
	// NewServer fails only if an argument is missing.
	server, _ := scim.NewServer(&scim.ServerArgs{ServiceProviderConfig: config, ResourceTypes: types}, scim.WithBaseURL(deps.URL+pages.SCIM))
	return server
}

type explainer struct{ log *slog.Logger }

// explain turns an error into SCIM's form of it. It keeps nil.
func (e explainer) explain(err error) error {
	p, isProblem := errors.AsType[*problem.Error](err)
	switch {
	case err == nil:
		return nil
	case !isProblem:
		e.log.Error("SCIM request failed", "error", err)
		return scimerrors.ScimError{Status: http.StatusInternalServerError, Detail: "The daemon's log has the cause."}
	case p.Kind == problem.KindNotFound:
		return scimerrors.ScimError{Status: http.StatusNotFound, Detail: p.Error()}
	case p.Kind == problem.KindConflict:
		return scimerrors.ScimError{Status: http.StatusConflict, ScimType: scimerrors.ScimTypeUniqueness, Detail: p.Error()}
	}
	return scimerrors.ScimError{Status: http.StatusBadRequest, ScimType: scimerrors.ScimTypeInvalidValue, Detail: p.Error()}
}

// pageOf returns the page that a query asks for.
func pageOf[T any](items []T, describe func(T) scim.Resource, query scim.ListRequestParams) scim.Page {
	page := scim.Page{Resources: []scim.Resource{}}
	for _, item := range items {
		resource := describe(item)
		if query.FilterValidator != nil && query.FilterValidator.PassesFilter(resource.Attributes) != nil {
			continue
		}
		page.TotalResults++
		if page.TotalResults >= query.StartIndex && len(page.Resources) < query.Count {
			page.Resources = append(page.Resources, resource)
		}
	}
	return page
}

// newResource leaves out the attributes that are blank. The IDs are among them, so that a filter can name those.
func newResource(id, externalID string, created time.Time, attributes scim.ResourceAttributes) scim.Resource {
	attributes["id"] = id
	attributes["externalId"] = externalID
	for name, value := range attributes {
		if value == "" {
			delete(attributes, name)
		}
	}
	return scim.Resource{ID: id, Attributes: attributes, Meta: scim.Meta{Created: &created}}
}

func textOf(value any) string {
	text, _ := value.(string)
	return text
}

// objectsOf reads a multi-valued attribute, or one of its values.
func objectsOf(value any) (objects []map[string]any) {
	values, isList := value.([]any)
	if !isList {
		values = []any{value}
	}
	for _, value := range values {
		if object, ok := value.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}
