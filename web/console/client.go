package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/internal/base/problem"
	"launchpad/meter"
	"launchpad/quota"
	"launchpad/web/ui"
)

type clientView struct {
	*visit
	client  access.Client
	allowed access.Allowed
	month   meter.Totals
	// owners lists the client, and then all else that its requests count against.
	owners []quota.Owner
	gauges []gauge
	keys   []access.Key
	pages  ui.Pages
}

func (v *visit) clientName() string { return v.c.Param("name") }

func showClient(v *visit) (templ.Component, error) {
	client, err := v.service.Client(v.who, v.clientName())
	if err != nil {
		return nil, err
	}
	month, err := v.clientMonth(client.Name)
	if err != nil {
		return nil, err
	}
	page := &clientView{visit: v, client: client, allowed: lookUpBy(v, v.service.Allowed, client.Name), month: month.Totals}
	keys := lookUpBy(v, v.service.Keys, client.Name)
	page.owners = client.LimitOwners(keys, v.now)
	var working, ended []access.Key
	for _, key := range keys {
		if key.Works(v.now) {
			working = append(working, key)
		} else {
			ended = append(ended, key)
		}
	}
	page.keys, page.pages = paged(v, append(working, ended...))
	page.gauges, err = v.gauges(page.owners...)
	if err != nil {
		return nil, err
	}
	// Another owner's limit on traffic that this client cannot send does not bind it.
	page.gauges = slices.DeleteFunc(page.gauges, func(g gauge) bool {
		return g.Scope != quota.Client && g.Scope != quota.Key && !page.allowed.Reaches(g.Target)
	})
	return clientPage(page), nil
}

func (p *clientView) ownerOptions() []ui.Option {
	options := []ui.Option{{Label: "This client"}}
	for _, owner := range p.owners {
		if owner.Scope == quota.Client || owner.Scope == quota.Appliance || !p.setsLimitsOf(owner) {
			continue
		}
		options = append(options, ui.Option{Value: string(owner.Scope) + "/" + owner.Name, Label: ui.Capital(string(owner.Scope)) + " " + p.ownerTitle(owner)})
	}
	return options
}

func keyTitle(key access.Key) string { return cmp.Or(key.Label, key.Hint, key.ID) }

// dotted joins the parts that are not blank.
func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " · ")
}

// assignment says whom and what a key's usage is put down to.
func assignment(key access.KeySettings) string {
	return dotted(key.User, key.Agent, key.Application, key.Environment, key.EndUserHeader)
}

// allowableModels includes those that are allowed but no longer served, so that
// saving the form cannot widen access.
func (v *visit) allowableModels(allowed []string) []ui.Option {
	return ui.Options(slices.Compact(slices.Sorted(slices.Values(append(v.modelNames(), allowed...))))...)
}

func modelsSummary(models []string) string {
	if len(models) == 0 {
		return "all models"
	}
	return "only " + strings.Join(models, ", ")
}

func accessSummary(allowed access.Allowed, weight int) string {
	parts := []string{modelsSummary(allowed.Models)}
	if allowed.NoModels {
		parts[0] = "no model, since its policy allows none of its own list"
	}
	if len(allowed.Providers) > 0 {
		parts = append(parts, "may send to "+strings.Join(allowed.Providers, ", "))
	}
	if weight > 1 {
		parts = append(parts, "weight "+ui.Count(weight))
	}
	return dotted(parts...)
}

// ownAccessSummary leaves out what the client's policies add or take away.
func ownAccessSummary(s access.ClientSettings) string {
	return accessSummary(access.Allowed{Models: s.Models, Providers: s.Providers}, s.Weight)
}

func (p *clientView) summary() string {
	if p.client.Team == "" {
		return dotted("No team", accessSummary(p.allowed, p.client.Weight))
	}
	return dotted("Team "+p.client.Team, accessSummary(p.allowed, p.client.Weight))
}

// createKey shows a new key or, as the form's handover says, a link to it.
func (v *visit) createKey(client string, settings access.KeySettings) (outcome, error) {
	if v.form("handover") != "link" {
		return v.issued(v.service.CreateKey(v.who, client, settings))
	}
	key, token, err := v.service.CreateKeyLink(v.who, client, settings)
	return outcome{next: pages.Client(key.Client), reveal: revealed("Send this link to "+cmp.Or(key.User, key.Client), "the link",
		"It hands over the key with set-up to paste, once, within 7 days. It is not shown again.", v.origin()+pages.KeyLink(token))}, err
}

// issued leads to a key's client, and shows the secret there with its set-up.
func (v *visit) issued(key access.Key, secret string, err error) (outcome, error) {
	if err != nil {
		return outcome{}, err
	}
	allowed, err := v.service.Allowed(v.who, key.Client)
	return outcome{next: pages.Client(key.Client), reveal: revealedKey(secret, v.setup(secret, allowed.Models))}, err
}

func suspend(suspended bool, done string) action {
	return func(v *visit) (outcome, error) {
		_, err := v.service.UpdateClient(v.who, v.seen(), v.clientName(), admin.ClientChange{Suspended: &suspended, SuspendedReason: new(v.form("suspended_reason"))})
		return notice(done, err)
	}
}

var clientActions = joinActions(limitActions, tierActions, reachActions, map[string]action{
	"edit-client": func(v *visit) (outcome, error) {
		edit := admin.ClientChange{Optimize: new(v.form("optimize") != ""), Team: new(v.form("team")), Models: new(v.formList("models"))}
		if !v.who.IsLead() {
			weight, err := strconv.Atoi(strings.TrimSpace(v.form("weight")))
			if err != nil || weight == 0 {
				return outcome{}, problem.Invalid("weight", "must be a whole number from 1 to %d", access.MaxWeight)
			}
			edit.Weight = &weight
		}
		_, err := v.service.UpdateClient(v.who, v.seen(), v.clientName(), edit)
		return notice("Client saved.", err)
	},
	"suspend": suspend(true, "Client suspended."),
	"resume":  suspend(false, "Client resumed."),
	"delete-client": func(v *visit) (outcome, error) {
		return outcome{next: "/clients", notice: "Client deleted."}, v.service.DeleteClient(v.who, v.seen(), v.clientName())
	},
	"create-key": func(v *visit) (outcome, error) {
		_, expires, err := admin.ParseDay("expires", v.form("expires"), v.site.Zone)
		if err != nil {
			return outcome{}, err
		}
		return v.createKey(v.clientName(), access.KeySettings{
			Label: v.form("label"), User: v.form("user"), Agent: v.form("agent"),
			Application: v.form("application"), Environment: v.form("environment"), EndUserHeader: v.form("end_user_header"), Expires: expires,
		})
	},
	"rotate-key": func(v *visit) (outcome, error) {
		return v.issued(v.service.RotateKey(v.who, v.subject(), v.form("overlap")))
	},
	"revoke-key": func(v *visit) (outcome, error) {
		return notice("Key revoked.", v.service.RevokeKey(v.who, v.subject()))
	},
	"add-limit": func(v *visit) (outcome, error) {
		scope, name, _ := strings.Cut(cmp.Or(v.form("owner"), "client/"+v.clientName()), "/")
		return v.addLimit(scope, name)
	},
})
