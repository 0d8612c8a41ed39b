package route

import (
	"fmt"
	"net/http"

	"launchpad/internal/access"
	"launchpad/internal/dialect"
)

// Authorize finds a model as it is now, and checks that the caller may still use it.
// A plan can be minutes old by the time that its request is sent. Its error is a *dialect.Error.
func (r *Router) Authorize(caller *access.Caller, model string) (Target, error) {
	target, found := r.Target(model)
	if !found {
		message := fmt.Sprintf("model %q was removed while the request waited", model)
		return target, &dialect.Error{Status: http.StatusNotFound, Code: dialect.CodeModelNotFound, Message: message}
	}
	return target, r.denial(caller, target)
}
