package console

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"launchpad/internal/access"
	"launchpad/internal/access/sso"
	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/internal/base/problem"
	"launchpad/web/ui"
)

// A sign-in begins with a link and not a form, because the content policy lets no form lead to another site.
const (
	signOnStartPath = "/sign-in/provider"
	signOnTestPath  = pages.SignOn + "/test"
)

const (
	// attemptLifetime is how long a browser has to come back from the identity provider.
	attemptLifetime = 10 * time.Minute
	// maxNextBytes keeps an attempt within what a cookie holds.
	maxNextBytes = 1500
)

// keptAttempt is a sign-in under way. It is kept in the browser's cookie, so strangers can take up no memory here.
type keptAttempt struct {
	sso.Attempt
	Next   string `json:"next"`
	IsTest bool   `json:"is_test"`
}

func (con *Console) registerSignOn(open, inside *gin.RouterGroup) {
	open.GET(signOnStartPath, con.beginSignOn)
	open.GET(pages.SignOnCallback, con.finishSignOn)
	open.GET(pages.Device, con.showDevice)
	open.POST(pages.Device, con.decideDevice)
	inside.GET(pages.SignOn, con.show(showSignOn))
	inside.POST(pages.SignOn, con.act(signOnActions))
	inside.GET(signOnTestPath, con.beginSignOnTest)
}

// signOnLink is the address that signs someone in through the identity provider, and then leads to next.
func signOnLink(next string) string { return address(signOnStartPath, nil, "next", next) }

// sessionHolder returns who has the browser's session: an account or a person.
func (v *visit) sessionHolder() (who admin.Principal, session string, err error) {
	session, _ = v.c.Cookie(v.cookieName())
	who, err = v.gate.SessionHolder(session, v.now)
	if errors.Is(err, access.ErrDenied) {
		who, err = v.signOn.SessionHolder(session, v.now)
	}
	return who, session, err
}

func (con *Console) beginSignOn(c *gin.Context) {
	v := con.visit(c)
	// The provider sends the browser back to the public address, so the cookie must be set there.
	const movedParam = "moved"
	if public, _ := url.Parse(v.origin()); !strings.EqualFold(public.Host, c.Request.Host) && c.Query(movedParam) == "" {
		c.Redirect(http.StatusSeeOther, address(v.origin()+signOnStartPath, c.Request.URL.Query(), movedParam, "1"))
		return
	}
	attempt, page, err := v.signOn.Begin(v.origin() + pages.SignOnCallback)
	if err != nil {
		v.failSignOn(err)
		return
	}
	kept := keptAttempt{Attempt: attempt}
	if next := c.Query("next"); len(next) <= maxNextBytes {
		kept.Next = next
	}
	v.leaveForProvider(kept, page)
}

func (con *Console) beginSignOnTest(c *gin.Context) {
	v := visitOf(c)
	attempt, page, err := v.service.BeginSignOnTest(v.who, v.origin()+pages.SignOnCallback)
	if err != nil {
		con.reportSignOnTest(v, admin.SignOnTest{}, err)
		return
	}
	v.leaveForProvider(keptAttempt{Attempt: attempt, IsTest: true}, page)
}

func (v *visit) leaveForProvider(kept keptAttempt, page string) {
	data, _ := json.Marshal(kept) // It is plain text.
	v.putCookie(v.attemptCookie(), base64.RawURLEncoding.EncodeToString(data), attemptLifetime)
	v.c.Redirect(http.StatusSeeOther, page)
}

func (v *visit) attemptCookie() string { return v.cookieName() + "-attempt" }

// takeAttempt returns the browser's attempt and forgets it. With none it returns the zero value, which no answer matches.
func (v *visit) takeAttempt() (kept keptAttempt) {
	cookie, _ := v.c.Cookie(v.attemptCookie())
	data, _ := base64.RawURLEncoding.DecodeString(cookie)
	if json.Unmarshal(data, &kept) != nil {
		return keptAttempt{}
	}
	v.putCookie(v.attemptCookie(), "", -time.Second)
	return kept
}

func (con *Console) finishSignOn(c *gin.Context) {
	v := con.visit(c)
	kept := v.takeAttempt()
	if kept.IsTest {
		con.finishSignOnTest(c, kept.Attempt)
		return
	}
	session, err := v.signOn.Finish(c.Request.Context(), kept.Attempt, c.Request.URL.Query(), v.now)
	if err != nil {
		v.failSignOn(err)
		return
	}
	v.putCookie(v.cookieName(), session, access.PersonSessionLifetime)
	c.Redirect(http.StatusSeeOther, ownAddress(kept.Next))
}

func (con *Console) finishSignOnTest(c *gin.Context, attempt sso.Attempt) {
	con.admit(c, pages.SignOn, "")
	if c.IsAborted() {
		return
	}
	v := visitOf(c)
	test, err := v.service.FinishSignOnTest(c.Request.Context(), v.who, attempt, c.Request.URL.Query())
	con.reportSignOnTest(v, test, err)
}

func (con *Console) reportSignOnTest(v *visit, test admin.SignOnTest, err error) {
	out := outcome{next: pages.SignOn, reveal: signOnTestResult(test)}
	if err != nil {
		_, message := explainSignOn(err)
		if message == "" || !v.canEdit() {
			v.fail(err)
			return
		}
		out.reveal = signOnTestFailure(message)
	}
	con.flashes.put(v.session, out)
	v.c.Redirect(http.StatusSeeOther, out.next)
}

// explainSignOn words why a sign-in failed. The message is "" if the cause is not for the reader.
func explainSignOn(err error) (status int, message string) {
	if down, ok := errors.AsType[*sso.UnavailableError](err); ok {
		return http.StatusServiceUnavailable, ui.Sentence(down.Error()) + " Try again in a moment."
	}
	if p, ok := errors.AsType[*problem.Error](err); ok {
		return http.StatusForbidden, ui.Sentence(p.Message)
	}
	return 0, ""
}

func (v *visit) failSignOn(err error) {
	status, message := explainSignOn(err)
	if message == "" {
		v.fail(err)
		return
	}
	v.log.Warn("a sign-in through the identity provider failed", "error", err)
	v.render(status, signOnFailure(message))
}
