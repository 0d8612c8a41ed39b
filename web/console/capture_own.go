package console

import (
	"net/http"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"launchpad/internal/admin"
	"launchpad/internal/base/problem"
	"launchpad/web/ui"
)

const ownCapturePath = ownPath + "/capture"

// registerOwnCapture adds the pages on which a developer captures and reads the turns of their own key.
func (con *Console) registerOwnCapture(open *gin.RouterGroup) {
	own := open.Group(ownCapturePath, con.requireOwnKey)
	own.GET("", func(c *gin.Context) {
		v := visitOf(c)
		list, err := v.service.OwnCaptures(v.who)
		v.renderUnless(err, ownCapturePage(v, list))
	})
	own.POST("", func(c *gin.Context) {
		v := visitOf(c)
		if err := changeOwnCapture(v); err != nil {
			v.fail(err)
			return
		}
		c.Redirect(http.StatusSeeOther, ownCapturePath)
	})
	own.GET("/:id", func(c *gin.Context) {
		v := visitOf(c)
		turn, err := v.service.OwnCapturedTurn(v.who, c.Param("id"))
		v.renderUnless(err, ownTurnPage(v, turn))
	})
	own.GET("/:id"+turnFile, func(c *gin.Context) {
		v := visitOf(c)
		v.sendTurn(v.service.OwnCapturedTurn(v.who, c.Param("id")))
	})
}

// requireOwnKey begins the visit of a developer who has given their key, and asks anyone else for it.
func (con *Console) requireOwnKey(c *gin.Context) {
	v := con.visit(c)
	if _, err := v.enterAsPerson(); err == nil {
		return
	}
	secret, _ := c.Cookie(v.keyCookie())
	holder, err := v.gate.KeyHolder(secret, v.now)
	if err != nil {
		v.render(http.StatusUnauthorized, keyNeededPage())
		return
	}
	v.who = holder
}

func (v *visit) renderUnless(err error, page templ.Component) {
	if err != nil {
		v.fail(err)
		return
	}
	v.render(http.StatusOK, page)
}

func changeOwnCapture(v *visit) (err error) {
	switch v.form(ui.ActionField) {
	case startCaptureForm.Action:
		_, err = v.service.StartOwnCapture(v.who, v.captureTimes())
	case stopCaptureForm("").Action:
		err = v.service.StopOwnCapture(v.who)
		if problem.Is(err, problem.KindNotFound) { // It ran out while the page was open.
			return nil
		}
	case deleteTurnsForm.Action:
		_, err = v.service.DeleteOwnCapturedTurns(v.who)
	default:
		err = errNoAction
	}
	return err
}

// ownCaptures is empty for anyone who has not shown a client key.
func (v *visit) ownCaptures() admin.Captures {
	list, _ := v.service.OwnCaptures(v.who)
	return list
}
