package console

import (
	"errors"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/meter"
	"launchpad/web/ui"
)

// ownPath is a developer's own page. It takes a client key, never an administrator's session.
const ownPath = "/me"

var (
	collectForm = ui.Form{Action: "collect-key"}
	ownKeyForm  = ui.Form{Action: "show-own"}
	forgetForm  = ui.Form{Action: "forget-key"}

	spentKeyLink = keyLinkGone()
)

func (con *Console) registerDeveloper(open *gin.RouterGroup) {
	open.GET(admin.KeyLinkPath(":token"), con.showKeyLink)
	open.POST(admin.KeyLinkPath(":token"), con.collectKey)
	open.GET(ownPath, con.showOwn)
	open.POST(ownPath, con.enterOwn)
}

// showKeyLink only offers a button, so that a chat's or mail's link preview cannot use the link up.
func (con *Console) showKeyLink(c *gin.Context) {
	v := con.visit(c)
	if key, err := v.Directory.LinkedKey(c.Param("token"), v.now); err != nil {
		v.render(http.StatusGone, spentKeyLink)
	} else {
		v.render(http.StatusOK, keyLinkPage(key))
	}
}

func (con *Console) collectKey(c *gin.Context) {
	v := con.visit(c)
	if v.form(ui.ActionField) != collectForm.Action {
		con.showKeyLink(c)
		return
	}
	switch key, secret, err := v.Directory.CollectKey(c.Param("token"), v.now); {
	case errors.Is(err, access.ErrDenied):
		v.render(http.StatusGone, spentKeyLink)
	case err != nil:
		v.fail(err)
	default:
		client, _ := v.Directory.Client(key.Client) // if it was just deleted, so was the key
		v.rememberKey(secret)
		v.render(http.StatusOK, collectedKeyPage(key, secret, v.setup(secret, client.Models)))
	}
}

func (v *visit) keyCookie() string { return v.cookieName() + "-key" }

// rememberKey keeps a key until the browser closes; "" forgets it.
func (v *visit) rememberKey(secret string) {
	cookie := &http.Cookie{Name: v.keyCookie(), Value: secret, Path: "/", HttpOnly: true, Secure: v.secure(), SameSite: http.SameSiteStrictMode}
	if secret == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(v.c.Writer, cookie)
}

func (v *visit) askForKey(why error) {
	if why != nil {
		v.refuse(ownKeyForm, "key", why.Error())
		v.rememberKey("")
	}
	v.render(http.StatusOK, ownKeyPage())
}

func (con *Console) enterOwn(c *gin.Context) {
	v := con.visit(c)
	secret := strings.Trim(access.Fold(v.form("key")), `"'`) // keys are in lower case
	if _, err := v.Directory.Identify(secret, v.now); err != nil && v.form(ui.ActionField) != forgetForm.Action {
		v.askForKey(err)
		return
	}
	v.rememberKey(secret)
	c.Redirect(http.StatusSeeOther, ownPath)
}

type ownView struct {
	*visit
	caller *access.Caller
	today  meter.Totals
	month  admin.Usage // by model
	gauges []gauge
}

func (con *Console) showOwn(c *gin.Context) {
	v := con.visit(c)
	secret, _ := c.Cookie(v.keyCookie())
	if secret == "" {
		v.askForKey(nil)
		return
	}
	caller, err := v.Directory.Identify(secret, v.now)
	if err != nil {
		v.askForKey(err)
		return
	}
	today, todayErr := v.UsageIn("today", "client", caller.Client)
	month, monthErr := v.UsageIn("month", "client", caller.Client, "by", "model")
	binding, err := v.Enforcer.Binding(new(caller.Labels()), caller.Reaches, v.now)
	if err := errors.Join(todayErr, monthErr, err); err != nil {
		v.fail(err)
		return
	}
	v.render(http.StatusOK, ownPage(&ownView{v, caller, today.Totals, month, gaugesOf(binding, v.now)}))
}
