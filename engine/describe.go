package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
)

// A serverKind is how to speak to one family of engines, whoever started it.
type serverKind struct {
	name    string
	profile dialect.Profile
	// inspect adds what the server's own routes tell. It may be nil.
	inspect func(context.Context, *endpoint, *facts) error
	// count measures a chat request's prompt. It may be nil.
	count func(context.Context, *endpoint, []byte) (int64, error)

	needsGPU bool
	// preempts says that it may put a running request back in its queue.
	preempts bool
	// hangsUp says that it closes a connection after a stream, without having said that it would.
	hangsUp bool
	// batch is the most prompt tokens between two moves of its counters; 0 if there is no such bound.
	batch int64
	// patience is added to hang_timeout.
	patience time.Duration
}

// unknownServer is any other OpenAI-compatible server. Many copy vLLM's /tokenize.
var unknownServer = &serverKind{name: "unknown", count: countByChat}

// defaultConcurrency is for engines that batch and do not tell their limit.
const defaultConcurrency = 64

// facts are what an engine says of itself.
type facts struct {
	Info
	kind *serverKind
	// assumedContext stands in when neither the engine nor the Spec gives a window.
	assumedContext int64
}

// describe finds out what is listening at e, and what it serves.
func describe(ctx context.Context, e *endpoint, spec Spec) (facts, error) {
	list, err := e.ask(ctx, "/v1/models", nil)
	if err != nil && !isMissing(err) {
		return facts{}, err
	}
	want := spec.Name
	kind := drivers[spec.Engine].kind
	if kind == nil {
		want = cmp.Or(spec.Source, spec.Name)
	}
	card, err := findCard(list.Get("data").Array(), want)
	if err != nil {
		return facts{}, err
	}
	if kind == nil {
		kind = recognise(ctx, e, card)
	}
	f := facts{kind: kind, Info: Info{Profile: kind.profile}}
	f.Profile.Model = cmp.Or(card.Get("id").Str, want)
	f.ContextTokens = max(0, cmp.Or(card.Get("max_model_len").Int(), card.Get("context_length").Int(), card.Get("meta.n_ctx").Int()))
	if kind.inspect != nil {
		if err := kind.inspect(ctx, e, &f); err != nil && !isMissing(err) {
			return facts{}, err
		}
	}
	return f, nil
}

// findCard picks the entry of /v1/models with the wanted name, or the only one.
func findCard(cards []gjson.Result, want string) (only gjson.Result, err error) {
	var names []string
	for _, card := range cards {
		name := card.Get("id").Str
		if name == want || name == want+":latest" {
			return card, nil
		}
		names, only = append(names, name), card
	}
	if len(names) > 1 {
		return only, fmt.Errorf("the server has no model %q; set source to one of %s", want, strings.Join(names[:min(len(names), 20)], ", "))
	}
	return only, nil
}

func recognise(ctx context.Context, e *endpoint, card gjson.Result) *serverKind {
	for _, kind := range []*serverKind{vllmServer, sglangServer, llamaServer} {
		if card.Get("owned_by").Str == kind.name {
			return kind
		}
	}
	if version, _ := e.ask(ctx, "/api/version", nil); version.Get("version").Exists() {
		return ollamaServer
	}
	return unknownServer
}

// under lays a Spec's overrides over the facts. A Spec can narrow the engine's
// window, but not widen it.
func (f facts) under(spec Spec) Info {
	info := f.Info
	if spec.ContextTokens > 0 {
		info.ContextTokens = min(spec.ContextTokens, cmp.Or(f.ContextTokens, spec.ContextTokens))
	}
	info.ContextTokens = cmp.Or(info.ContextTokens, f.assumedContext)
	info.Concurrency = cmp.Or(spec.MaxConcurrency, max(f.Concurrency, 0), defaultConcurrency)

	p := &info.Profile
	p.Vision = p.Vision || spec.Vision
	p.InlineSystem = spec.InlineSystem
	p.ReasoningField = cmp.Or(spec.ReasoningField, p.ReasoningField)
	if spec.CacheSalt != nil {
		p.Salts = *spec.CacheSalt
	}
	if len(spec.Efforts) > 0 {
		p.Efforts = map[string]string{}
		for _, entry := range spec.Efforts {
			from, to, _ := strings.Cut(entry, "=")
			p.Efforts[strings.TrimSpace(from)] = strings.TrimSpace(cmp.Or(to, from))
		}
	}
	return info
}
