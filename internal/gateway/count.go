package gateway

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"launchpad/internal/dialect/messages"
	"launchpad/internal/route"
)

// countTokens counts the prompt as the model would get it, or else estimates
// high. It bills nothing, holds nothing and loads no model.
func (g *Gateway) countTokens(gc *gin.Context, in Incoming) (err error) {
	c, ctx := &call{Gateway: g, Incoming: in}, gc.Request.Context()
	defer c.letGo()
	if c.req, err = messages.ReadCountRequest(in.Body); err != nil {
		return err
	}
	if c.plan, err = g.Router.Resolve(in.Caller, c.req.Model); err != nil {
		return err
	}
	l := c.newLeg(c.plan.First())
	if err := l.countUnsent(ctx); err != nil {
		return err
	}
	gc.JSON(http.StatusOK, gin.H{"input_tokens": l.size.high})
	return nil
}

// countUnsent sizes a request that this leg will not send.
func (l *leg) countUnsent(ctx context.Context) (err error) {
	l.server, l.size = serverOf(l.target, l.req), sizeOf(l.req, route.Turn{})
	if _, err := l.server.Check(l.req); err != nil {
		return err
	}
	if model := l.target.Hosted; model == nil {
		l.info.Profile = l.target.External.Profile()
		l.countPrompt(ctx)
	} else if model.Serving() {
		if l.info, err = model.Ready(ctx); err == nil {
			l.countPrompt(ctx)
		}
	}
	return nil
}
