package console

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/web/ui"
)

// ownPath is a developer's own page. It takes a person's session or a client key, never a local account's session.
const ownPath = pages.Own

var (
	collectForm = ui.Form{Action: "collect-key"}
	ownKeyForm  = ui.Form{Action: "show-own"}
	forgetForm  = ui.Form{Action: "forget-key"}

	spentKeyLink = keyLinkGone()
)

func (con *Console) registerDeveloper(open *gin.RouterGroup) {
	open.GET(pages.KeyLink(":token"), con.showKeyLink)
	open.POST(pages.KeyLink(":token"), con.collectKey)
	open.GET(ownPath, con.showOwn)
	open.POST(ownPath, con.actOnOwn)
	open.GET(ownConversationsPath, con.showOwnConversations)
	open.GET(ownTurnsPath, con.showOwnConversation)
}

// showKeyLink only offers a button, so that a chat's or mail's link preview cannot use the link up.
func (con *Console) showKeyLink(c *gin.Context) {
	v := con.visit(c)
	if key, err := v.gate.LinkedKey(c.Param("token"), v.now); err != nil {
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
	switch collected, err := v.gate.CollectKey(c.Param("token"), v.now); {
	case errors.Is(err, access.ErrDenied):
		v.render(http.StatusGone, spentKeyLink)
	case err != nil:
		v.fail(err)
	default:
		v.who = collected.Holder
		v.rememberKey(collected.Secret)
		v.render(http.StatusOK, collectedKeyPage(collected.Key, collected.Secret, v.setup(collected.Secret, collected.Models)))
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
	v.render(http.StatusOK, ownKeyPage(v))
}

// takeKey remembers the key that was typed, or forgets the one that is remembered.
func (v *visit) takeKey() {
	// Keys are in lower case, so folding one does no harm.
	secret := strings.Trim(access.Fold(v.form("key")), `"'`)
	if _, err := v.gate.KeyHolder(secret, v.now); err != nil && v.form(ui.ActionField) != forgetForm.Action {
		v.askForKey(err)
		return
	}
	v.rememberKey(secret)
	v.c.Redirect(http.StatusSeeOther, ownPath)
}

type ownView struct {
	*visit
	admin.OwnUsage
	gauges []gauge
}

// enterAsPerson begins the visit of someone who has signed in through the identity provider, with only a developer's rights.
func (v *visit) enterAsPerson() (session string, err error) {
	session, _ = v.c.Cookie(v.cookieName())
	who, err := v.signOn.SessionHolder(session, v.now)
	if err != nil {
		return "", err
	}
	v.who = who.AsDeveloper()
	return session, nil
}

// enterOwn begins a developer's visit to their own page, and returns their credential. If that is "", it has answered.
func (v *visit) enterOwn() (credential string) {
	v.onOwnPage = true
	session, err := v.enterAsPerson()
	if err == nil {
		return session
	}
	if !errors.Is(err, access.ErrDenied) {
		v.fail(err)
		return ""
	}
	secret, _ := v.c.Cookie(v.keyCookie())
	if secret == "" {
		v.askForKey(nil)
		return ""
	}
	v.who, err = v.gate.KeyHolder(secret, v.now)
	if err != nil {
		v.askForKey(err)
		return ""
	}
	return secret
}

func (con *Console) actOnOwn(c *gin.Context) {
	v := con.visit(c)
	act := ownActions[v.form(ui.ActionField)]
	if act == nil {
		v.takeKey()
		return
	}
	if credential := v.enterOwn(); credential != "" {
		out, err := act(v)
		con.conclude(v, credential, out, cmp.Or(v.readErr, err))
	}
}

func (con *Console) showOwn(c *gin.Context) {
	v := con.visit(c)
	credential := v.enterOwn()
	if credential == "" {
		return
	}
	v.flash = con.flashes.take(credential, ownPath)
	own, err := v.service.OwnUsage(v.who)
	if err != nil {
		v.fail(err)
		return
	}
	v.ownKey = own.Key
	v.render(http.StatusOK, ownPage(&ownView{v, own, gaugesOf(own.Limits, v.now)}))
}
