package console

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"launchpad/internal/admin"
	"launchpad/internal/admin/playground"
	"launchpad/internal/base/problem"
	"launchpad/meter"
	"launchpad/web/ui"
)

const playgroundPath = "/playground"

// registerPlayground adds the page, and the routes that its script calls with JSON.
func (con *Console) registerPlayground(router *gin.RouterGroup) {
	routes := router.Group(playgroundPath, con.requireSession, con.readForm(playground.MaxBytes))
	routes.GET("", con.show(func(v *visit) (templ.Component, error) { return playgroundPage(v), nil }))
	routes.POST("/preview", scripted(func(v *visit, c playground.Conversation) error {
		preview, err := v.service.PreviewPrompt(v.c.Request.Context(), v.who, c)
		if p, ok := errors.AsType[*problem.Error](err); ok {
			preview.Refusal = p.Error()
			err = nil
		}
		return v.fragment(previewLine(preview), gin.H{}, err)
	}))
	routes.POST("/proposals", scripted(func(v *visit, brief playground.Brief) error {
		proposal, err := v.service.ProposePrompt(v.c.Request.Context(), v.who, brief)
		return v.fragment(comparison(brief.Prompt, proposal), gin.H{"token": proposal.Token, "optimized": proposal.Text}, err)
	}))
	routes.POST("/runs", scripted(func(v *visit, run playground.Run) error {
		serve, err := v.service.PrepareRun(v.who, run)
		if err == nil {
			serve(v.c.Request.Context(), v.c.Writer)
		}
		return err
	}))
	routes.POST("/receipt", scripted(func(v *visit, in struct{ ID string }) error {
		receipt, err := v.service.Receipt(v.who, in.ID)
		if problem.Is(err, problem.KindNotFound) || receipt.Status == meter.InFlight {
			// A run that was stopped has yet to settle.
			return v.fragment(templ.NopComponent, gin.H{}, nil)
		}
		return v.fragment(runSummary(receipt), gin.H{}, err)
	}))
}

// scripted is a route for an administrator's script. Its errors have the form of the gateway's.
func scripted[In any](handle func(*visit, In) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		v := visitOf(c)
		refuse := func(status int, message string) { c.JSON(status, gin.H{"error": gin.H{"message": message}}) }
		if err := v.who.Check(admin.Change); err != nil {
			refuse(http.StatusForbidden, err.Error())
			return
		}
		var in In
		// Reading to the end lifts the form's deadline.
		data, err := io.ReadAll(c.Request.Body)
		if err != nil || json.Unmarshal(data, &in) != nil {
			refuse(http.StatusBadRequest, "the conversation is malformed or over "+ui.Bytes(int64(playground.MaxBytes)))
			return
		}
		err = handle(v, in)
		if p, ok := errors.AsType[*problem.Error](err); ok {
			refuse(http.StatusBadRequest, p.Error())
		} else if err != nil && c.Request.Context().Err() == nil {
			v.log.Error("console request failed", "route", c.FullPath(), "error", err)
			refuse(http.StatusInternalServerError, "something went wrong; the daemon’s log has the cause")
		}
	}
}

// fragment answers with fields, and a part of the page as "html", unless there is an err.
func (v *visit) fragment(part templ.Component, fields gin.H, err error) error {
	var html strings.Builder
	if err == nil {
		err = part.Render(v.c.Request.Context(), &html)
	}
	if err == nil {
		fields["html"] = html.String()
		v.c.JSON(http.StatusOK, fields)
	}
	return err
}
