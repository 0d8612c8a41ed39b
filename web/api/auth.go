package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"launchpad/internal/access"
)

// envToken is the setting that holds the operator's token, and its name in the audit log.
const envToken = "LAUNCHPAD_ADMIN_TOKEN"

// CommandLine is the actor, in the audit log, of a command that was run on the box.
const CommandLine = "the command line"

type actorKey struct{}

func actor(ctx context.Context) string { return ctx.Value(actorKey{}).(string) }

// Trust marks a request's context as coming from the box's own command line, which needs no token.
func Trust(ctx context.Context) context.Context {
	return context.WithValue(ctx, actorKey{}, CommandLine)
}

// authorize stands before every route, so no operation can forget it.
func (a *api) authorize(c *gin.Context) {
	if c.Request.Context().Value(actorKey{}) != nil {
		return
	}
	scheme, secret, _ := strings.Cut(c.GetHeader("Authorization"), " ")
	if secret = strings.TrimSpace(secret); !strings.EqualFold(scheme, "Bearer") {
		secret = ""
	}
	name, role, err := a.identify(secret)
	switch {
	case errors.Is(err, access.ErrDenied):
		c.Header("WWW-Authenticate", "Bearer")
		refuse(c, huma.Error401Unauthorized(denial(secret)))
	case err != nil:
		a.Log.Error("API token could not be checked", "error", err)
		refuse(c, huma.Error500InternalServerError("the token could not be checked; the daemon's log has the cause"))
	case role != access.RoleAdmin && c.Request.Method != http.MethodGet:
		refuse(c, huma.Error403Forbidden("a viewer's token can only read"))
	default:
		c.Request = c.Request.WithContext(context.WithValue(c.Request.Context(), actorKey{}, name))
	}
}

func (a *api) identify(secret string) (name string, role access.Role, err error) {
	if secret == "" {
		return "", "", access.ErrDenied
	}
	given, wanted := sha256.Sum256([]byte(secret)), sha256.Sum256([]byte(strings.TrimSpace(a.AdminToken)))
	if subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 {
		return envToken, access.RoleAdmin, nil
	}
	token, err := a.Directory.TokenFor(secret)
	return token.Name + " (API token)", token.Role, err
}

func denial(secret string) string {
	const advice = "send an API token from Settings > Administrators, or " + envToken + ", as Authorization: Bearer"
	switch {
	case secret == "":
		return advice
	case strings.HasPrefix(secret, access.KeyPrefix):
		return "a client key cannot use the admin API; " + advice
	}
	return "the token is unknown or was revoked"
}
