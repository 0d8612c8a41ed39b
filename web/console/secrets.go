package console

import (
	"crypto/rand"
	"net/url"
	"strings"
	"sync"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/web/ui"
)

// secretLifetime is how long a refused form's secret waits for the form to be mended.
const secretLifetime = 30 * time.Minute

// heldSecrets keeps the secrets of refused forms in memory. The form that comes
// back has only a ticket for each, so a secret is neither lost nor sent to the browser.
type heldSecrets struct{ byTicket sync.Map }

// secretTicket includes the session, so that nobody else can use a ticket.
type secretTicket struct{ session, id string }

// secret takes a field out of the form. If the form is refused, the secret is held for its next try.
func (v *visit) secret(name string) string {
	value := v.form(name)
	v.c.Request.PostForm.Del(name)
	if strings.TrimSpace(value) != "" {
		v.secrets[name] = value
	}
	return value
}

// hold keeps the secrets that a visit has read, except one that was itself refused, and gives the refusal their tickets.
func (h *heldSecrets) hold(v *visit, refusal *ui.Refusal) {
	for name, value := range v.secrets {
		refusal.Values.Del(ui.HeldPrefix + name)
		if name == refusal.Field {
			continue
		}
		ticket := secretTicket{v.session, rand.Text()}
		h.byTicket.Store(ticket, value)
		time.AfterFunc(secretLifetime, func() { h.byTicket.Delete(ticket) })
		refusal.Values.Set(ui.HeldPrefix+name, ticket.id)
	}
}

// restore fills in each blank secret for which a form has a ticket. It refuses a ticket that has lapsed.
func (h *heldSecrets) restore(session string, form url.Values) error {
	for field := range form {
		name, isTicket := strings.CutPrefix(field, ui.HeldPrefix)
		if !isTicket || strings.TrimSpace(form.Get(name)) != "" {
			continue
		}
		value, found := h.byTicket.Load(secretTicket{session, form.Get(field)})
		if !found {
			form.Del(field)
			return problem.Invalid(name, "must be typed again: what you typed before is no longer held")
		}
		form.Set(name, value.(string))
	}
	return nil
}
