package gateway

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/route"
)

// countTokens counts the prompt as the engine would get it, or else estimates
// high. It bills nothing, holds nothing and loads no model.
func (g *Gateway) countTokens(c *gin.Context, in Incoming) error {
	req, err := messages.ReadCountRequest(in.Body)
	if err != nil {
		return err
	}
	target, err := g.Router.Resolve(in.Caller, req.Model)
	if err != nil {
		return err
	}
	size := sizeOf(req, len(in.Body), route.Turn{})
	if ctx := c.Request.Context(); target.Model.Serving() {
		if info, err := target.Model.Ready(ctx); err == nil {
			size.count(ctx, g.Log, target.Model, req, dialect.Sending{Profile: info.Profile, Salt: in.Caller.Salt, Thinking: target.Thinking})
		}
	}
	c.JSON(http.StatusOK, gin.H{"input_tokens": size.high})
	return nil
}
