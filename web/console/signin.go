package console

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/internal/base/problem"
	"launchpad/web/ui"
)

func (v *visit) cookieName() string {
	if v.secure() {
		// No other host of the domain can set a cookie with this prefix.
		return "__Host-launchpad"
	}
	return "launchpad"
}

// putCookie keeps a value in the browser; a negative lifetime removes it.
func (v *visit) putCookie(name, value string, lifetime time.Duration) {
	http.SetCookie(v.c.Writer, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: v.secure(), SameSite: http.SameSiteLaxMode,
	})
}

// interruptedParam tells the sign-in page what the end of a session has prevented.
const interruptedParam = "interrupted"

// interruptions says what each value of interruptedParam means.
var interruptions = map[string]string{
	"change":   "your session had ended, so your last change was not made; make it again",
	"download": "your session had ended, so nothing was downloaded; ask for the file again",
}

// requireSession sends someone who has no session to sign in, and then back to the same page.
func (con *Console) requireSession(c *gin.Context) {
	var interrupted string
	if c.Request.Method == http.MethodPost {
		interrupted = "change"
	}
	con.admit(c, c.Request.URL.RequestURI(), interrupted)
}

// requireSessionForFile is requireSession for a download, which leads back to the page that has its link.
func (con *Console) requireSessionForFile(c *gin.Context) {
	next := "/"
	if from, err := url.Parse(c.Request.Referer()); err == nil {
		next = from.RequestURI()
	}
	con.admit(c, next, "download")
}

// admit begins the visit of someone who has a session, and sends anyone else to sign in.
func (con *Console) admit(c *gin.Context, next, interrupted string) {
	v := con.visit(c)
	switch who, session, err := v.sessionHolder(); {
	case errors.Is(err, access.ErrDenied):
		if next == "/" {
			next = ""
		}
		c.Redirect(http.StatusSeeOther, address("/sign-in", nil, "next", next, interruptedParam, interrupted))
		c.Abort()
	case err != nil:
		v.fail(err)
	case who.Check(admin.View) != nil, who.IsPerson() && c.Request.URL.Path == ui.AccountPath:
		// A developer has no other page, and a person has no password here.
		c.Redirect(http.StatusSeeOther, pages.Own)
		c.Abort()
	default:
		v.who = who
		v.session = session
	}
}

// interruption says what the end of a session has prevented, or is "".
func (v *visit) interruption() string { return interruptions[v.c.Query(interruptedParam)] }

func (con *Console) showSignIn(c *gin.Context) { con.visit(c).signInPage(http.StatusOK) }

func (v *visit) signInPage(status int) {
	setUp, err := v.gate.AnyoneHasPassword()
	if err != nil {
		v.fail(err)
		return
	}
	v.render(status, signInPage(v, !setUp))
}

func (con *Console) signIn(c *gin.Context) {
	v := con.visit(c)
	refund, wait := con.throttle.try(c.Request.RemoteAddr, v.form("name"), v.now)
	if wait > 0 {
		v.refuseForNow(signInForm, wait)
		v.signInPage(http.StatusTooManyRequests)
		return
	}
	switch session, err := v.gate.SignIn(v.form("name"), v.form("password"), v.now); {
	case errors.Is(err, access.ErrDenied):
		v.refuse(signInForm, "password", "the name or the password is wrong")
		v.signInPage(http.StatusOK)
	case err != nil:
		v.fail(err)
	default:
		refund()
		next := ownAddress(c.Query("next"))
		if message := v.interruption(); message != "" {
			con.flashes.put(session, outcome{next: next, refused: &ui.Refusal{Message: message}})
		}
		v.enter(session, next)
	}
}

// refuse shows a form again with the name that was typed, but never a password.
func (v *visit) refuse(form ui.Form, field, message string) {
	v.flash.refused = &ui.Refusal{Values: url.Values{ui.ActionField: {form.Action}, "name": {v.form("name")}}, Field: field, Message: message}
}

// refuseForNow refuses a form after too many wrong passwords.
func (v *visit) refuseForNow(form ui.Form, wait time.Duration) {
	seconds := int(wait/time.Second) + 1
	v.c.Header("Retry-After", strconv.Itoa(seconds))
	v.refuse(form, "", "too many failed attempts; try again in "+ui.Plural(seconds, "second"))
}

// ownAddress returns an address if it is one of our own pages, and otherwise the overview's.
func ownAddress(next string) string {
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

// enter starts a session, and goes on to next.
func (v *visit) enter(session, next string) {
	v.putCookie(v.cookieName(), session, access.SessionLifetime)
	v.c.Redirect(http.StatusSeeOther, next)
}

func (con *Console) signOut(c *gin.Context) {
	v := con.visit(c)
	if session, err := c.Cookie(v.cookieName()); err == nil {
		if err := v.gate.SignOut(session); err != nil {
			v.fail(err)
			return
		}
	}
	v.putCookie(v.cookieName(), "", -time.Second)
	c.Redirect(http.StatusSeeOther, "/sign-in")
}

func (con *Console) showSetPassword(c *gin.Context) { con.visit(c).setPasswordPage() }

func (v *visit) setPasswordPage() {
	switch holder, err := v.gate.LinkHolder(v.c.Param("token"), v.now); {
	case errors.Is(err, access.ErrDenied):
		v.render(http.StatusGone, spentLink)
	case err != nil:
		v.fail(err)
	default:
		v.render(http.StatusOK, setPasswordPage(holder.Name))
	}
}

var spentLink = gateMessage("This link no longer works",
	"It has been used or replaced by a newer one, or is over a day old. Ask an admin for a new one. If no admin has a password yet, restart Launchpad and it prints one.")

func (v *visit) checkPasswordsMatch() error {
	if v.form("password") != v.form("again") {
		return problem.Invalid("again", "the two passwords differ")
	}
	return nil
}

func (con *Console) setPassword(c *gin.Context) {
	v := con.visit(c)
	var session string
	err := v.checkPasswordsMatch()
	if err == nil {
		session, err = v.gate.SetPassword(c.Param("token"), v.form("password"), v.now)
	}
	switch p, refused := errors.AsType[*problem.Error](err); {
	case refused:
		v.refuse(passwordForm, p.Field, p.Message)
		v.setPasswordPage()
	case errors.Is(err, access.ErrDenied):
		v.render(http.StatusGone, spentLink)
	case err != nil:
		v.fail(err)
	default:
		v.enter(session, "/")
	}
}
