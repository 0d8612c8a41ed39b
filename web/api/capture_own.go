package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"launchpad/internal/admin"
	"launchpad/internal/base/problem"
	"launchpad/web/serve"
)

// ownCapturePath takes a client key, and so lies beside the inference routes and outside the admin API.
const ownCapturePath = "/v1/capture"

func (a *api) ownCapture(routes *gin.RouterGroup) {
	// A change is answered with the state that it leaves.
	afterwards := func(who admin.Principal, err error) (any, error) {
		if err != nil {
			return nil, err
		}
		return a.service.OwnCaptures(who)
	}
	routes.GET(ownCapturePath, a.forKeyHolder(func(_ *gin.Context, who admin.Principal) (any, error) {
		return a.service.OwnCaptures(who)
	}))
	routes.POST(ownCapturePath, a.forKeyHolder(func(c *gin.Context, who admin.Principal) (any, error) {
		times, err := readCaptureTimes(c)
		if err == nil {
			_, err = a.service.StartOwnCapture(who, times)
		}
		return afterwards(who, err)
	}))
	routes.DELETE(ownCapturePath, a.forKeyHolder(func(_ *gin.Context, who admin.Principal) (any, error) {
		return afterwards(who, a.service.StopOwnCapture(who))
	}))
	routes.GET(ownCapturePath+"/turns/:id", a.forKeyHolder(func(c *gin.Context, who admin.Principal) (any, error) {
		return a.service.OwnCapturedTurn(who, c.Param("id"))
	}))
	routes.DELETE(ownCapturePath+"/turns", a.forKeyHolder(func(_ *gin.Context, who admin.Principal) (any, error) {
		deleted, err := a.service.DeleteOwnCapturedTurns(who)
		return deletedTurns{deleted}, err
	}))
}

// forKeyHolder is a route that takes a client key, and answers with JSON.
func (a *api) forKeyHolder(handle func(*gin.Context, admin.Principal) (any, error)) gin.HandlerFunc {
	return func(c *gin.Context) {
		who, err := a.gate.KeyHolder(cmp.Or(serve.BearerToken(c.Request), c.GetHeader("X-Api-Key")), time.Now())
		if err != nil {
			c.Header("WWW-Authenticate", "Bearer")
			refuse(c, huma.Error401Unauthorized(err.Error()))
			return
		}
		answer, err := handle(c, who)
		if err != nil {
			refuse(c, a.explain(err))
			return
		}
		c.JSON(http.StatusOK, answer)
	}
}

// readCaptureTimes takes an empty body for the defaults.
func readCaptureTimes(c *gin.Context) (times admin.CaptureTimes, err error) {
	const (
		maxBytes = 4 << 10
		maxTime  = 10 * time.Second
	)
	_ = http.NewResponseController(c.Writer).SetReadDeadline(time.Now().Add(maxTime)) // It fails only on a closed connection.
	decoder := json.NewDecoder(http.MaxBytesReader(c.Writer, c.Request.Body, maxBytes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&times); err != nil && !errors.Is(err, io.EOF) {
		return times, problem.Invalid("", `the body must be JSON such as {"for":"1h","keep":"24h"}: %v`, err)
	}
	return times, nil
}
