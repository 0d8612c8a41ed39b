package console

import (
	"strings"

	"github.com/a-h/templ"

	"launchpad/internal/admin"
	"launchpad/internal/base/problem"
	"launchpad/internal/provider"
	"launchpad/pricing"
	"launchpad/web/ui"
)

const providersPath = configurationsPath + "#providers"

var providerKinds = []ui.Option{
	{Value: string(provider.Anthropic), Label: "Anthropic"},
	{Value: string(provider.OpenAI), Label: "OpenAI"},
	{Value: string(provider.Gemini), Label: "Gemini"},
	{Value: string(provider.Compatible), Label: "Another, with OpenAI’s API"},
	{Value: string(provider.SearXNG), Label: "SearXNG, for web search"},
}

func showProviders(v *visit) (templ.Component, error) {
	return providersSection(v, lookUp(v, v.service.Egress)), nil
}

var providerActions = map[string]action{
	"add-provider": func(v *visit) (outcome, error) {
		name := strings.TrimSpace(v.form("name"))
		kind := provider.Kind(v.form("kind"))
		if name == "" && kind != provider.Compatible {
			name = string(kind)
		}
		_, err := v.service.AddProvider(v.who, provider.New{
			Name: name, Kind: kind, BaseURL: v.form("base_url"), AllowHTTP: v.form("allow_http") != "",
			Models: typedList(v.form("models")), Key: v.secret("key"), SearchPrice: v.form("search_price"),
		})
		return notice("Provider added. Allow it to a client on that client’s page.", err)
	},
	"edit-provider": func(v *visit) (outcome, error) {
		change := provider.Change{BaseURL: new(v.form("base_url")), AllowHTTP: new(v.form("allow_http") != ""), Models: new(typedList(v.form("models")))}
		key, err := v.typedKey("key")
		if err != nil {
			return outcome{}, err
		}
		change.Key = key
		change.SearchPrice = new(v.form("search_price"))
		_, err = v.service.UpdateProvider(v.who, v.seen(), v.subject(), change)
		return notice("Provider saved.", err)
	},
	"remove-provider": func(v *visit) (outcome, error) {
		return notice("Provider removed.", v.service.RemoveProvider(v.who, v.seen(), v.subject()))
	},
	"stop-egress": func(v *visit) (outcome, error) { return outcome{}, v.service.StopEgress(v.who, v.seen(), true) },
	"resume-egress": func(v *visit) (outcome, error) {
		return notice("Requests to providers are allowed again.", v.service.StopEgress(v.who, v.seen(), false))
	},
}

func reach(allowed bool, done string) action {
	return func(v *visit) (outcome, error) {
		_, err := v.service.SetReach(v.who, v.seen(), v.subject(), v.clientName(), allowed)
		return notice(done, err)
	}
}

var reachActions = map[string]action{
	"allow-provider": reach(true, "Provider allowed."),
	"deny-provider":  reach(false, "Provider denied."),
}

// keyField takes a key that is never shown back.
func keyField(name string, stored bool) ui.Field {
	field := ui.Field{Name: name, Label: "API key", Type: "password", Autocomplete: "new-password", Help: "It is stored encrypted, and never shown back."}
	if stored {
		field.Help = "Leave it blank to keep the stored key. A new address needs it again."
	}
	return field
}

// removeKeyField is the box that removes a stored key.
const removeKeyField = "remove_key"

// typedKey reads a keyField. It returns nil to keep the stored key, and "" to remove it.
func (v *visit) typedKey(name string) (*string, error) {
	key := strings.TrimSpace(v.secret(name))
	remove := v.form(removeKeyField) != ""
	switch {
	case key != "" && remove:
		return nil, problem.Invalid("", "either give a new key or remove the stored one, not both")
	case key == "" && !remove:
		return nil, nil
	}
	return &key, nil
}

// fewOf names the first few of a list.
func fewOf(names []string) string {
	const few = 5
	if len(names) > few+1 {
		return strings.Join(names[:few], ", ") + " and " + ui.Count(len(names)-few) + " more"
	}
	return strings.Join(names, ", ")
}

func searchPriceField(p provider.Provider) ui.Field {
	field := ui.Field{
		Name: "search_price", Label: "Dollars for each web search", Mode: "decimal", Placeholder: "The default",
		Help: "Only for SearXNG, whose default is 0, and Anthropic, whose default is 0.01.",
	}
	if p.SearchPrice != nil {
		field.Value = p.SearchPrice.String()
	}
	return field
}

func providerModels(p provider.Provider) string {
	if p.Kind == provider.SearXNG {
		return "Web search, at " + pricing.Exact(p.PricePerSearch()) + " each"
	}
	if len(p.Models) == 0 {
		return "Any model, as " + p.Name + "/MODEL"
	}
	return "Only " + fewOf(p.Models)
}

func providerClients(p admin.ProviderStatus) string {
	if len(p.Clients) == 0 {
		return "No client yet"
	}
	return fewOf(p.Clients)
}
