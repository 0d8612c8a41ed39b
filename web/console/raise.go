package console

import (
	"errors"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"launchpad/internal/base/problem"
	"launchpad/web/ui"
)

const raisePreviewPath = "/raise-preview"

// showRaisePreview says what a raise that is still being typed would make of its limit.
func showRaisePreview(c *gin.Context) {
	text, err := visitOf(c).previewRaise()
	if p, ok := errors.AsType[*problem.Error](err); ok {
		text = ui.Sentence(p.Message)
	}
	c.String(http.StatusOK, "%s", text)
}

func (v *visit) previewRaise() (string, error) {
	if strings.TrimSpace(v.c.Query("by")) == "" {
		return "The new limit appears here as you type.", nil
	}
	scope, name, selector := pickedLimit(v.c.Query(ui.SubjectField))
	owner, err := v.service.ParseOwner(v.who, scope, name)
	if err != nil {
		return "", err
	}
	preview, err := v.service.PreviewRaise(v.who, owner, selector, v.c.Query("by"), v.c.Query("until"))
	return preview.Text, err
}
