package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"launchpad/internal/access"
	"launchpad/internal/problem"
	"launchpad/meter"
	"launchpad/quota"
	"launchpad/web/admin"
	"launchpad/web/ui"
)

type clientView struct {
	*visit
	client access.Client
	month  meter.Totals
	gauges []gauge
	keys   []access.Key
	pages  ui.Pages
}

func (v *visit) clientName() string { return v.c.Param("name") }

func showClient(v *visit) (templ.Component, error) {
	client, err := v.Directory.Client(v.clientName())
	if err != nil {
		return nil, err
	}
	month, err := v.UsageIn("month", "client", client.Name)
	if err != nil {
		return nil, err
	}
	page := &clientView{visit: v, client: client, month: month.Totals}
	keys := v.Directory.Keys(client.Name)
	owners := []quota.Owner{{Scope: quota.Client, Name: client.Name}, {Scope: quota.Team, Name: client.Team}, {Scope: quota.Appliance}}
	var working, ended []access.Key
	for _, key := range keys {
		if key.Works(v.now) {
			working, owners = append(working, key), append(owners, quota.Owner{Scope: quota.Key, Name: key.ID})
		} else {
			ended = append(ended, key)
		}
	}
	page.keys, page.pages = paged(v, append(working, ended...))
	page.gauges, err = v.gauges(owners...)
	return clientPage(page), err
}

func keyTitle(key access.Key) string { return cmp.Or(key.Label, key.Hint) }

// assignment says whom and what a key's usage is put down to.
func assignment(key access.Key) string {
	return strings.Join(slices.DeleteFunc([]string{key.User, key.Agent, key.Application, key.Environment}, func(s string) bool { return s == "" }), " · ")
}

// modelOptions includes those that the client may use but are no longer served,
// so that saving the form cannot widen its access.
func (p *clientView) modelOptions() []ui.Option {
	return ui.Options(slices.Compact(slices.Sorted(slices.Values(append(p.ModelNames(), p.client.Models...))))...)
}

func (p *clientView) summary() string {
	parts := []string{"No team", "all models"}
	if p.client.Team != "" {
		parts[0] = "Team " + p.client.Team
	}
	if len(p.client.Models) > 0 {
		parts[1] = "only " + strings.Join(p.client.Models, ", ")
	}
	if p.client.Weight != 1 {
		parts = append(parts, "weight "+ui.Count(p.client.Weight))
	}
	return strings.Join(parts, " · ")
}

// issued leads to a key's client, and shows the secret there with its set-up.
func (v *visit) issued(key access.Key, secret string, err error) (outcome, error) {
	if err != nil {
		return outcome{}, err
	}
	client, err := v.Directory.Client(key.Client)
	return outcome{next: clientPath(key.Client), reveal: revealedKey(secret, v.setup(secret, client.Models))}, err
}

func suspend(suspended bool, done string) action {
	return func(v *visit) (outcome, error) {
		_, err := v.UpdateClient(v.by(), v.clientName(), admin.ClientChange{Suspended: &suspended})
		return notice(done, err)
	}
}

// onLimits makes an action of a change to the client's limits.
func onLimits(done string, change func(*visit, quota.Owner) error) action {
	return func(v *visit) (outcome, error) {
		owner, err := v.Owner(quota.Client, v.clientName())
		if err != nil {
			return outcome{}, err
		}
		return notice(done, change(v, owner))
	}
}

var clientActions = map[string]action{
	"edit-client": func(v *visit) (outcome, error) {
		weight, err := strconv.Atoi(strings.TrimSpace(v.form("weight")))
		if err != nil || weight == 0 {
			return outcome{}, problem.Invalid("weight", "must be a whole number from 1 to %d", access.MaxWeight)
		}
		revision, _ := strconv.Atoi(v.form("revision")) // the page wrote it
		_, err = v.UpdateClient(v.by(), v.clientName(), admin.ClientChange{
			Team: new(v.form("team")), Models: new(v.c.Request.PostForm["models"]), Weight: &weight, Revision: revision,
		})
		return notice("Client saved.", err)
	},
	"suspend": suspend(true, "Client suspended."),
	"resume":  suspend(false, "Client resumed."),
	"delete-client": func(v *visit) (outcome, error) {
		return outcome{next: "/clients", notice: "Client deleted."}, v.DeleteClient(v.by(), v.clientName())
	},
	"create-key": func(v *visit) (outcome, error) {
		_, expires, err := v.ParseDay("expires", v.form("expires"))
		if err != nil {
			return outcome{}, err
		}
		return v.issued(v.Directory.CreateKey(v.by(), v.clientName(), access.KeySettings{
			Label: v.form("label"), User: v.form("user"), Agent: v.form("agent"),
			Application: v.form("application"), Environment: v.form("environment"), Expires: expires,
		}))
	},
	"rotate-key": func(v *visit) (outcome, error) { return v.issued(v.Directory.RotateKey(v.by(), v.subject())) },
	"revoke-key": func(v *visit) (outcome, error) {
		return notice("Key revoked.", v.Directory.RevokeKey(v.by(), v.subject()))
	},
	"add-limit": onLimits("Limit added.", func(v *visit, owner quota.Owner) error {
		dimension, basis, _ := strings.Cut(v.form("dimension"), " ")
		return v.AddLimit(v.by(), owner, quota.TypedLimit{
			Dimension: dimension, Basis: basis, Window: v.form("window"), Amount: v.form("amount"), Target: v.form("target"), Action: v.form("action"),
		})
	}),
	"edit-limit": onLimits("Limit saved.", func(v *visit, owner quota.Owner) error {
		return v.ChangeAmount(v.by(), owner, v.subject(), v.form("seen"), v.form("amount"))
	}),
	"remove-limit": onLimits("Limit removed.", func(v *visit, owner quota.Owner) error {
		return v.RemoveLimit(v.by(), owner, v.subject())
	}),
}
