package provider

import (
	"cmp"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/internal/base/variables"
)

// Kind is the API that a provider speaks.
type Kind string

// The kinds.
const (
	Anthropic Kind = "anthropic"
	OpenAI    Kind = "openai"
	Gemini    Kind = "gemini"
	// Compatible is any endpoint that speaks OpenAI's Chat Completions.
	Compatible Kind = "compatible"
	// SearXNG searches the web, and has no models.
	SearXNG Kind = "searxng"
)

// NeedsKey reports whether a provider of this kind must have a key.
func (k Kind) NeedsKey() bool { return k != Compatible && k != SearXNG }

// baseURLs holds each kind's own address.
var baseURLs = map[Kind]string{
	Anthropic:  "https://api.anthropic.com/v1",
	OpenAI:     "https://api.openai.com/v1",
	Gemini:     "https://generativelanguage.googleapis.com/v1beta/openai",
	Compatible: "",
	SearXNG:    "",
}

// Limits on a provider's settings.
const (
	maxModels = 1000
	maxID     = 200
	maxKey    = 8192
	maxURL    = 2000
)

// Provider is what may be shown of a provider, which its key may not.
type Provider struct {
	Name        string           `json:"name" doc:"Clients ask for its models as NAME/MODEL."`
	Kind        Kind             `json:"kind"`
	BaseURL     string           `json:"base_url"`
	AllowHTTP   bool             `json:"allow_http"`
	Models      []string         `json:"models" doc:"The only model ids that may be asked for. Empty allows any."`
	SearchPrice *decimal.Decimal `json:"search_price,omitempty" doc:"Dollars for each web search. Left out, it is 0.01 for anthropic and otherwise 0."`
	HasKey      bool             `json:"has_key"`
	Problem     string           `json:"problem,omitempty" doc:"Why the provider cannot be used."`
	Created     time.Time        `json:"created"`
	Revision    int              `json:"revision" doc:"Rises with each change."`
}

// keyScope is what a key is sealed to, so that it opens for no other address.
func (p Provider) keyScope() string { return p.Name + " " + p.BaseURL }

// New describes a provider to add.
type New struct {
	Name        string   `json:"name"`
	Kind        Kind     `json:"kind,omitempty" doc:"anthropic, openai, gemini or compatible, or searxng for a search service. The default is the name if that is a kind, and otherwise compatible."`
	BaseURL     string   `json:"base_url,omitempty" doc:"Ends in the API's version, such as /v1. The default is the kind's own."`
	AllowHTTP   bool     `json:"allow_http,omitempty" doc:"Allows plain HTTP to another machine."`
	Models      []string `json:"models,omitempty" doc:"The only model ids that may be asked for. Empty allows any."`
	Key         string   `json:"key,omitempty" doc:"Never shown again. Only a compatible endpoint and a search service can do without."`
	SearchPrice string   `json:"search_price,omitempty" doc:"Dollars for each web search, for searxng and anthropic."`
}

// Change changes those of a provider's settings that it has.
type Change struct {
	BaseURL     *string   `json:"base_url,omitempty" doc:"A new address needs the key again. Empty is the kind's own."`
	AllowHTTP   *bool     `json:"allow_http,omitempty"`
	Models      *[]string `json:"models,omitempty" doc:"Empty allows any."`
	Key         *string   `json:"key,omitempty"`
	SearchPrice *string   `json:"search_price,omitempty" doc:"Dollars for each web search. Empty is the kind's default."`
	Revision    int       `json:"revision,omitempty" doc:"If given, the change is refused unless this is still the provider's revision."`
}

// Fold is the stored spelling of a provider's name.
func Fold(name string) string { return strings.ToLower(trim(name)) }

// trim drops the white space and invisible marks that come along with a paste.
func trim(text string) string { return strings.Trim(text, " \t\r\n\u00a0\u200b\ufeff") }

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,39}$`)

func (n New) provider() (Provider, error) {
	p := Provider{Name: Fold(n.Name), Kind: Kind(Fold(string(n.Kind))), Created: time.Now().UTC().Truncate(time.Millisecond)}
	if !validName.MatchString(p.Name) {
		return p, problem.Invalid("name", "must be 1 to 40 letters, digits, dots, dashes or underscores, and start with a letter or digit")
	}
	_, namesKind := baseURLs[Kind(p.Name)]
	if namesKind {
		p.Kind = cmp.Or(p.Kind, Kind(p.Name))
	}
	p.Kind = cmp.Or(p.Kind, Compatible)
	if _, ok := baseURLs[p.Kind]; !ok {
		return p, problem.Invalid("kind", "must be anthropic, openai, gemini, compatible or searxng")
	}
	err := Change{BaseURL: &n.BaseURL, AllowHTTP: &n.AllowHTTP, Models: &n.Models, SearchPrice: &n.SearchPrice}.apply(&p)
	return p, err
}

func (c Change) apply(p *Provider) (err error) {
	if c.AllowHTTP != nil {
		p.AllowHTTP = *c.AllowHTTP
	}
	before := p.BaseURL
	p.BaseURL, err = cleanURL(*cmp.Or(c.BaseURL, &before), p.Kind, p.AllowHTTP)
	if err != nil {
		return err
	}
	if p.BaseURL != before && p.HasKey && c.Key == nil {
		return problem.Invalid("key", "must be given again: a stored key is never sent to a new address")
	}
	if c.SearchPrice != nil {
		p.SearchPrice, err = cleanSearchPrice(*c.SearchPrice, p.Kind)
		if err != nil {
			return err
		}
	}
	if c.Models != nil {
		p.Models, err = cleanModels(*c.Models, p.Name)
	}
	if p.Kind == SearXNG && len(p.Models) > 0 {
		return problem.Invalid("models", "must be empty: a search service has none")
	}
	return err
}

var pastedRoute = regexp.MustCompile(`(/(chat/completions|messages|responses|embeddings|models))?/*$`)

func cleanURL(text string, kind Kind, allowHTTP bool) (string, error) {
	text = cmp.Or(trim(text), baseURLs[kind])
	u, err := url.Parse(text)
	switch {
	case text == "":
		return "", problem.Invalid("base_url", "is required for a compatible endpoint and for a search service")
	case err != nil || len(text) > maxURL || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return "", problem.Invalid("base_url", "must be an address such as https://llm.example.com/v1")
	case u.User != nil || strings.ContainsAny(text, "?#"):
		return "", problem.Invalid("base_url", "cannot hold a password, a query or a fragment; the key is given apart")
	case u.Scheme == "http" && !allowHTTP && !isLoopback(u.Hostname()):
		return "", problem.Invalid("base_url", "would send the key and prompts unencrypted; use https, or allow plain HTTP for this provider")
	}
	path := pastedRoute.ReplaceAllString(u.EscapedPath(), "")
	switch {
	case kind == SearXNG:
		path = strings.TrimSuffix(path, "/search")
	case kind == Anthropic && !strings.HasSuffix(path, "/v1"): // Anthropic's own tools take the address without it
		path += "/v1"
	case path == "" && kind == Gemini:
		path = "/v1beta/openai"
	case path == "":
		path = "/v1"
	}
	return u.Scheme + "://" + strings.ToLower(u.Host) + path, nil
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}

func cleanModels(ids []string, provider string) ([]string, error) {
	if len(ids) > maxModels {
		return nil, problem.Invalid("models", "can list at most %d models", maxModels)
	}
	models := []string{}
	for _, id := range ids {
		id = trim(id)
		if id == "" || slices.Contains(models, id) {
			continue
		}
		if !plausibleID(id) {
			return nil, problem.Invalid("models", "%.60q is not a model id of %s", id, provider)
		}
		models = append(models, id)
	}
	return models, nil
}

// plausibleID admits the ids that providers use, such as "meta/llama-3:free"
// and "@cf/x", and nothing that a spreadsheet, header or name pattern reads specially.
func plausibleID(id string) bool {
	return id != "" && len(id) <= maxID && !strings.ContainsFunc(id, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("-._:/@+~", c)
	})
}

func cleanKey(key string, kind Kind) (string, error) {
	key = strings.TrimPrefix(strings.Trim(trim(key), `"'`), "Bearer ")
	if err := variables.Refuse("key", key); err != nil {
		return "", err
	}
	switch {
	case key == "" && kind.NeedsKey():
		return "", problem.Invalid("key", "is required")
	case len(key) > maxKey || strings.ContainsFunc(key, func(c rune) bool { return c <= ' ' || c > '~' }):
		return "", problem.Invalid("key", "must be the key alone: one word of at most %d printable ASCII characters", maxKey)
	}
	return key, nil
}
