package gateway

import (
	"errors"
	"net/http"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/dialect"
)

var errNoKey = &dialect.Error{
	Status:  http.StatusUnauthorized,
	Code:    dialect.CodeInvalidKey,
	Message: "no API key was sent; send a Launchpad key as a bearer token or in x-api-key",
}

// Authenticate returns the holder of a client key.
func (g *Gateway) Authenticate(secret string) (*access.Caller, error) {
	if secret == "" {
		return nil, errNoKey
	}
	caller, err := g.directory.Authenticate(secret, time.Now())
	switch {
	case errors.Is(err, access.ErrSuspended):
		return nil, &dialect.Error{Status: http.StatusForbidden, Message: err.Error()}
	case err != nil:
		return nil, &dialect.Error{Status: http.StatusUnauthorized, Code: dialect.CodeInvalidKey, Message: err.Error()}
	}
	return caller, nil
}
