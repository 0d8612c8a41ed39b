package driver

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"launchpad/engine/failure"
	"launchpad/engine/spec"
	"launchpad/internal/dialect"
)

// Facts are what a running engine says of itself. A number is 0 when it is unknown.
type Facts struct {
	Server        *Server
	Profile       dialect.Profile
	ContextTokens int64
	// AssumedContextTokens stands in when neither the engine nor the model's settings give a window.
	AssumedContextTokens int64
	Concurrency          int
	// Truncates is true if the engine cuts long prompts silently.
	Truncates bool
	// HostCache is true if the engine is known to keep a second KV cache in the machine's own memory.
	HostCache bool
	// SlotTokens is the window of each slot, if each has a KV cache of its own. Otherwise it is 0.
	SlotTokens int64
	Adapters   []Adapter

	// knowsInfill is true once the tokenizer has told whether the model fills in the middle.
	knowsInfill bool
	// probed is true once vLLM has answered the questions that are asked only once.
	probed bool
	// loadedWindow is Ollama's window when it last had the model loaded.
	loadedWindow int64
}

// Describe finds out what kind of server c reaches, and what it serves.
func (d *Driver) Describe(ctx context.Context, c *Client, s spec.Spec) (Facts, error) {
	list, err := c.Ask(ctx, "/v1/models", nil)
	if err != nil && !IsMissing(err) {
		return Facts{}, err
	}
	// An engine whose flags we wrote serves the model under our name for it.
	name := s.Name
	if d.Server == nil {
		name = cmp.Or(s.Source, s.Name)
	}
	entry, err := findModel(list.Get("data").Array(), name)
	if err != nil {
		return Facts{}, err
	}
	server := d.Server
	if server == nil {
		server, err = recognise(ctx, c, entry.Get("owned_by").Str)
		if err != nil {
			return Facts{}, err
		}
	}

	facts := Facts{Server: server, Profile: server.profile}
	facts.Profile.Model = cmp.Or(entry.Get("id").Str, name)
	facts.ContextTokens = max(0, cmp.Or(entry.Get("max_model_len").Int(), entry.Get("context_length").Int(), entry.Get("meta.n_ctx").Int()))
	facts.HostCache = c.Launch.HostCache.Bytes > 0
	c.Launch.addToProfile(&facts.Profile)
	facts.addListedAdapters(list.Get("data").Array())
	if server.inspect != nil {
		if err := server.inspect(ctx, c, &facts); err != nil && !IsMissing(err) {
			return Facts{}, err
		}
	}
	facts.Concurrency = max(facts.Concurrency, 0)
	c.described.Store(new(facts))
	return facts, nil
}

// earlierFacts returns what Describe last found, or nil if that was about another server or model.
func (c *Client) earlierFacts(now *Facts) *Facts {
	earlier := c.described.Load()
	if earlier == nil || earlier.Server != now.Server || earlier.Profile.Model != now.Profile.Model {
		return nil
	}
	return earlier
}

// findModel picks the entry of /v1/models that has the wanted name, or the only one that is no adapter.
func findModel(entries []gjson.Result, wanted string) (gjson.Result, error) {
	var names []string
	var models []gjson.Result
	for _, entry := range entries {
		name := entry.Get("id").Str
		if name == wanted || name == wanted+":latest" {
			return entry, nil
		}
		if !isAdapter(entry) {
			names = append(names, name)
			models = append(models, entry)
		}
	}
	switch len(models) {
	case 0:
		return gjson.Result{}, nil
	case 1:
		return models[0], nil
	}
	const mostListed = 20
	return gjson.Result{}, fmt.Errorf("the server has no model %q; set source to one of %s", wanted, strings.Join(names[:min(len(names), mostListed)], ", "))
}

// recognise works out a server's family. It fails only if a shortage of ours kept it from asking.
func recognise(ctx context.Context, c *Client, ownedBy string) (*Server, error) {
	for _, server := range servers {
		if server.recognise == nil && server.Name == ownedBy {
			return server, nil
		}
	}
	for _, server := range servers {
		if server.recognise == nil {
			continue
		}
		found, err := server.recognise(ctx, c)
		if failure.IsShortage(err) {
			return nil, err
		}
		if found {
			return server, nil
		}
	}
	return unknownServer, nil
}
