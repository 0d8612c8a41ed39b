package gateway

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"launchpad/engine"
	"launchpad/internal/dialect"
	"launchpad/meter"
	"launchpad/quota"
)

func describe(model *engine.Model) dialect.Model {
	status := model.Status()
	return dialect.Model{ID: model.Name(), Created: status.Since, Window: status.ContextTokens}
}

// listModels lists what the caller can use now: not a model that has failed, or whose budget is spent.
func (g *Gateway) listModels(c *gin.Context, in Incoming) error {
	var models []dialect.Model
	for _, model := range g.Router.Models(in.Caller) {
		if model.Status().State != engine.StateFailed && g.affords(in, model.Name()) {
			models = append(models, describe(model))
		}
	}
	writeJSON(c.Writer, http.StatusOK, dialect.AppendModels(nil, models))
	return nil
}

// affords reports whether no limit on this model alone keeps the caller out for long. When a
// limit on everything is spent, the list stays whole: an empty one would hide the reason.
func (g *Gateway) affords(in Incoming, model string) bool {
	now := time.Now()
	claim := quota.Claim{Labels: g.tags.labels(in.Caller, in.Header, now), Rates: g.Book.Price(model).Rates, Output: 1}
	claim.Labels[meter.Model] = model
	refusal, refused := errors.AsType[*quota.Refusal](g.Keeper.Check(claim.Least(), now))
	return !refused || refusal.RetryAfter > 0 || refusal.Target == quota.All
}

// showModel describes the model that would serve a name.
func (g *Gateway) showModel(c *gin.Context, in Incoming) error {
	name := strings.TrimPrefix(c.Param("name"), "/")
	if name == "" {
		return g.listModels(c, in)
	}
	target, err := g.Router.Resolve(in.Caller, name)
	if err == nil {
		writeJSON(c.Writer, http.StatusOK, dialect.AppendModel(nil, describe(target.Model)))
	}
	return err
}
