package api

import (
	"context"
	"errors"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/store"
	"launchpad/web/serve"
)

type principalKey struct{}

// principalOf returns who sent a request. Before authenticate, that may be the zero value, who has no rights.
func principalOf(ctx context.Context) admin.Principal {
	who, _ := ctx.Value(principalKey{}).(admin.Principal)
	return who
}

// Trust marks a request's context as coming from the box's own command line, which needs no token.
func Trust(ctx context.Context) context.Context {
	return context.WithValue(ctx, principalKey{}, admin.CommandLine())
}

// authenticate stands before every route, and finds out who is asking. What they may do is for package admin to say.
func (a *api) authenticate(c *gin.Context) {
	ctx := c.Request.Context()
	if trusted := ctx.Value(principalKey{}) != nil; trusted {
		return
	}
	secret := serve.BearerToken(c.Request)
	who, err := a.gate.TokenHolder(secret)
	switch {
	case errors.Is(err, access.ErrDenied):
		c.Header("WWW-Authenticate", "Bearer")
		refuse(c, huma.Error401Unauthorized(denial(secret)))
	case errors.Is(err, store.ErrDamaged):
		refuse(c, a.explain(err))
	case err != nil:
		a.log.Error("API token could not be checked", "error", err)
		refuse(c, huma.Error500InternalServerError("the token could not be checked; the daemon's log has the cause"))
	default:
		c.Request = c.Request.WithContext(context.WithValue(ctx, principalKey{}, who))
	}
}

func denial(secret string) string {
	const advice = "send an API token from Settings > Administrators, or " + admin.AdminTokenVariable + ", as Authorization: Bearer"
	switch {
	case secret == "":
		return advice
	case strings.HasPrefix(secret, access.KeyPrefix):
		return "a client key cannot use the admin API; " + advice
	}
	return "the token is unknown or was revoked"
}
