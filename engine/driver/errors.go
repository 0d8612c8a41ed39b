package driver

import (
	"errors"
	"fmt"
	"net"
	"net/http"
)

// StatusError is an engine's answer other than 200. It leaves out the body, which may quote a prompt.
type StatusError struct {
	Path   string
	Status int
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", e.Path, e.Status, http.StatusText(e.Status))
	if e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden {
		text += "; check api_key"
	}
	return text
}

// IsMissing reports whether err says that the engine has no such route.
func IsMissing(err error) bool {
	e, ok := errors.AsType[*StatusError](err)
	return ok && (e.Status == http.StatusNotFound || e.Status == http.StatusMethodNotAllowed || e.Status == http.StatusNotImplemented)
}

func isStatusError(err error) bool {
	_, ok := errors.AsType[*StatusError](err)
	return ok
}

// IsRefusal reports whether err blames the request, and not the engine.
func IsRefusal(err error) bool {
	e, ok := errors.AsType[*StatusError](err)
	return ok && e.Status < http.StatusInternalServerError || IsMissing(err)
}

// IsDialError reports whether err arose before anything was sent.
func IsDialError(err error) bool {
	e, ok := errors.AsType[*net.OpError](err)
	return ok && e.Op == "dial"
}

// IsUnreachable reports whether nothing listens at the engine's address, which no amount of work explains.
func IsUnreachable(err error) bool {
	e, ok := errors.AsType[*net.OpError](err)
	return ok && e.Op == "dial" && !e.Temporary()
}
