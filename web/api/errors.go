package api

import (
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

var statusOf = map[problem.Kind]int{
	problem.KindInvalid:   http.StatusUnprocessableEntity,
	problem.KindNotFound:  http.StatusNotFound,
	problem.KindConflict:  http.StatusConflict,
	problem.KindForbidden: http.StatusForbidden,
	problem.KindStale:     http.StatusConflict,
}

// explain turns an error into an answer. Only a problem's text is for the caller.
func (a *api) explain(err error) huma.StatusError {
	if store.IsFull(err) {
		return huma.NewError(http.StatusInsufficientStorage, store.FullAdvice)
	}
	if errors.Is(err, store.ErrDamaged) {
		a.log.Error("admin API request met damage in the store", "error", err)
		return huma.Error500InternalServerError(store.DamageMessage)
	}
	p, ok := errors.AsType[*problem.Error](err)
	if !ok {
		a.log.Error("admin API request failed", "error", err)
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
