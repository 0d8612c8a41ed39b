package console

import (
	"bytes"
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/web/ui"
)

// visit is one request for a page.
type visit struct {
	service *admin.Service
	gate    *admin.Gate
	signOn  admin.SignOn
	site    Site
	log     *slog.Logger
	links   *keptLinks

	c   *gin.Context
	now time.Time
	// who has no rights before sign-in.
	who     admin.Principal
	session string
	// ownKey is the client key with which a developer has opened their own page.
	ownKey access.Key
	// onOwnPage is true on a developer's own page, whose forms need no right.
	onOwnPage bool
	// flash is the outcome of the action that led here.
	flash outcome
	// secrets holds the secrets that an action has taken out of its form, by their fields' names.
	secrets map[string]string
	// readErr is the first error of a lookup. The visit is answered with it in place of the page.
	readErr error
	// status is the box's condition, once a lookup has asked for it.
	status *admin.Appliance
	// offered names what the box can serve, once a lookup has asked for it.
	offered *admin.Offering
	// routeList is where every name leads, once a lookup has asked for it.
	routeList *admin.RouteList
}

// A view gathers a page's data and returns the page.
type view func(*visit) (templ.Component, error)

// An action carries out one of a page's forms.
type action func(*visit) (outcome, error)

// outcome is what an action has to say, on the page that follows it.
type outcome struct {
	// next is where to go, if not back to the same page.
	next   string
	notice string
	// reveal is a secret, a preview or a result, which is shown this once.
	reveal  templ.Component
	refused *ui.Refusal
}

func notice(text string, err error) (outcome, error) { return outcome{notice: text}, err }

const visitKey = "console.visit"

func (con *Console) visit(c *gin.Context) *visit {
	v := &visit{service: con.service, gate: con.gate, signOn: admin.NewSignOn(con.service), site: con.site, log: con.log, links: &con.links, c: c, now: time.Now().In(con.site.Zone), secrets: map[string]string{}}
	c.Set(visitKey, v)
	return v
}

// visitOf returns the visit that requireSession began.
func visitOf(c *gin.Context) *visit { return c.MustGet(visitKey).(*visit) }

// canEdit says whether to show the controls that change something.
func (v *visit) canEdit() bool { return v.who.Check(admin.Change) == nil }

func (v *visit) secure() bool { return v.site.isSecure(v.c.Request) }

// origin is the daemon's address, for handing to others.
func (v *visit) origin() string { return v.site.Origin(v.c.Request) }

func (con *Console) show(show view) gin.HandlerFunc {
	return func(c *gin.Context) {
		v := visitOf(c)
		// A page that refreshes itself must leave the outcome to the page that shows it.
		if c.GetHeader("Launchpad-Background") == "" {
			v.flash = con.flashes.take(v.session, c.Request.URL.Path)
		}
		page, err := show(v)
		if err != nil {
			v.fail(err)
			return
		}
		v.render(http.StatusOK, page)
	}
}

func (con *Console) act(actions map[string]action) gin.HandlerFunc {
	return func(c *gin.Context) {
		v := visitOf(c)
		out, err := con.carryOut(v, actions[v.form(ui.ActionField)])
		con.conclude(v, v.session, out, err)
	}
}

// conclude answers an action with a redirect, and keeps its outcome for the next page of that session.
func (con *Console) conclude(v *visit, session string, out outcome, err error) {
	p, isProblem := errors.AsType[*problem.Error](err)
	formCanShowIt := isProblem && p.Kind != problem.KindForbidden && !errors.Is(err, errNoAction)
	if formCanShowIt {
		out = outcome{refused: &ui.Refusal{Values: v.c.Request.PostForm, Field: p.Field, Message: p.Message}}
	} else if err != nil {
		v.fail(err)
		return
	}
	if out.refused != nil {
		con.secrets.hold(v, out.refused)
	}
	out.next = cmp.Or(out.next, v.c.Request.URL.RequestURI())
	con.flashes.put(session, out)
	v.c.Redirect(http.StatusSeeOther, out.next)
}

var errNoAction = problem.Invalid("", "this page has no such action")

// carryOut runs a form's action. Someone who may change nothing is told so, and not what is wrong with the form.
func (con *Console) carryOut(v *visit, act action) (outcome, error) {
	if err := v.who.Check(admin.Change); err != nil {
		return outcome{}, err
	}
	if act == nil {
		return outcome{}, errNoAction
	}
	if err := con.secrets.restore(v.session, v.c.Request.PostForm); err != nil {
		return outcome{}, err
	}
	out, err := act(v)
	return out, cmp.Or(v.readErr, err)
}

// fail answers with an error. Only a problem's text is for the reader.
func (v *visit) fail(err error) {
	v.readErr = nil
	page := messagePage
	if v.session == "" {
		page = gateMessage
	}
	p, ok := errors.AsType[*problem.Error](err)
	switch {
	case store.IsFull(err):
		v.render(http.StatusInsufficientStorage, page("That did not work", ui.Sentence(store.FullAdvice)))
	case errors.Is(err, store.ErrDamaged):
		v.log.Error("console request met damage in the store", "route", v.c.FullPath(), "error", err)
		v.render(http.StatusInternalServerError, page("The store is damaged", ui.Sentence(store.DamageAdvice)))
	case !ok:
		v.log.Error("console request failed", "route", v.c.FullPath(), "error", err)
		v.render(http.StatusInternalServerError, page("Something went wrong", "The daemon’s log has the cause."))
	case p.Kind == problem.KindForbidden:
		v.render(http.StatusForbidden, page("Not allowed", ui.Sentence(p.Message)))
	case p.Kind == problem.KindNotFound:
		v.render(http.StatusNotFound, page("Not found", ui.Sentence(p.Message)))
	default:
		v.render(http.StatusBadRequest, page("That did not work", ui.Sentence(p.Error())))
	}
}

// banner is what every page must say.
func (v *visit) banner() templ.Component {
	notices, _ := v.service.Notices(v.who) // Someone who has not signed in is told nothing.
	linked := v.session != "" && !v.who.IsLead()
	var banners []templ.Component
	if notices.Unenforced {
		banners = append(banners, enforcementBanner(linked))
	}
	if notices.EgressStopped {
		banners = append(banners, egressBanner(linked))
	}
	return templ.Join(append(banners, captureBanner(v.ownCaptures().Windows))...)
}

// render answers with a page, and lets no later handler run.
func (v *visit) render(status int, page templ.Component) {
	v.c.Abort()
	ctx := ui.WithPage(v.c.Request.Context(), &ui.Page{
		Path: v.c.Request.URL.Path, Account: v.who.Name(), CanEdit: v.canEdit() || v.onOwnPage, Lead: v.who.IsLead(), Now: v.now,
		Notice: v.flash.notice, Refused: v.flash.refused, Banner: v.banner(), CA: v.site.CA,
	})
	var html bytes.Buffer
	if err := page.Render(ctx, &html); err != nil {
		// Rendering fails only when the browser has gone.
		v.c.Status(http.StatusInternalServerError)
		return
	}
	if v.readErr != nil {
		v.fail(v.readErr)
		return
	}
	v.c.Data(status, "text/html; charset=utf-8", html.Bytes())
}
