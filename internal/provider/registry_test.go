package provider_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/internal/base/problem"
	"launchpad/internal/dialect"
	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
	"launchpad/internal/store"
)

func TestKeysAreKeptOnlyEncrypted(t *testing.T) {
	w := newWorld(t)
	w.reopen()
	w.ask(claude, asChat, "")
	shown := must(json.Marshal(w.Providers()))
	if stored := must(os.ReadFile(filepath.Join(w.dir, store.FileName))); bytes.Contains(append(stored, shown...), []byte(providertest.Key[8:])) {
		t.Error("the key is stored or shown in the clear")
	}
	if mode := must(os.Stat(filepath.Join(w.dir, provider.KeyFile))).Mode(); mode != 0o600 {
		t.Errorf("the key file has mode %v", mode)
	}
}

func TestALostKeyFileIsExplainedAndMended(t *testing.T) {
	w, key := newWorld(t), providertest.Key
	path := filepath.Join(w.dir, provider.KeyFile)
	for _, lose := range []func() error{func() error { return os.WriteFile(path, []byte("cut"), 0o600) }, func() error { return os.Remove(path) }} {
		if err := lose(); err != nil {
			t.Fatal(err)
		}
		w.reopen()
		e := w.try(claude, asChat, "", dialect.Sending{}, nil).err
		if p := must(w.Provider("anthropic")); !strings.Contains(p.Problem, path) || e == nil || !strings.Contains(e.Message, "give it again") {
			t.Fatalf("got %+v and %v", p, e)
		}
	}
	must(w.Update("anthropic", provider.Change{Key: &key}))
	w.reopen()
	w.ask(claude, asChat, "")
	if must(w.Provider("openai")).Problem == "" || len(w.mock(claude).Requests()) != 1 {
		t.Error("a key that was lost is in use")
	}
}

func TestAKeyDoesNotFollowANewAddress(t *testing.T) {
	w, other, key := newWorld(t), providertest.New(t, provider.Anthropic), providertest.Key
	if _, err := w.Update("anthropic", provider.Change{BaseURL: &other.URL}); err == nil {
		t.Fatal("the address changed without the key")
	}
	must(w.Update("anthropic", provider.Change{BaseURL: new(w.mock(claude).URL + "/")})) // the same one
	must(w.Update("anthropic", provider.Change{BaseURL: &other.URL, Key: &key}))
	w.ask(claude, asChat, "")
	if len(other.Requests()) != 1 {
		t.Error("the new address is not in use")
	}
}

func TestAStopLastsAndSendsNothing(t *testing.T) {
	w := newWorld(t)
	if err := w.SetStopped(true); err != nil {
		t.Fatal(err)
	}
	w.reopen()
	if !w.Stopped() || w.try(claude, asChat, "", dialect.Sending{}, nil).err == nil || len(w.mock(claude).Requests()) > 0 {
		t.Error("a request was sent")
	}
}

func TestSettingsAreTakenAsPeopleTypeThem(t *testing.T) {
	w := newWorld(t)
	for i, c := range [][3]string{
		{"Anthropic", "", "https://api.anthropic.com/v1"}, {"anthropic", " https://Proxy.example/claude/ ", "https://proxy.example/claude/v1"},
		{"", "https://a.example/api/v4/chat/completions", "https://a.example/api/v4"}, {"", "http://localhost:8000", "http://localhost:8000/v1"},
		{"gemini", "http://[::1]:1", "http://[::1]:1/v1beta/openai"},
	} {
		if p, err := w.Add(provider.New{Name: " P" + string(rune('a'+i)), Kind: provider.Kind(c[0]), BaseURL: c[1], Key: "k"}); err != nil || p.BaseURL != c[2] {
			t.Errorf("%q: got %q, %v", c, p.BaseURL, err)
		}
	}
	must(w.Update("ANTHROPIC", provider.Change{Key: new("\ufeff\"" + providertest.Key + "\"\r\n")}))
	w.ask(claude, asChat, "")
	must(w.Add(provider.New{Name: "lan", BaseURL: "http://llm.example/v1", AllowHTTP: true}))
	if _, err := w.Update("lan", provider.Change{AllowHTTP: new(false)}); err == nil {
		t.Error("plain HTTP outlived its permission")
	}
}

func TestBadSettingsAreRefusedByField(t *testing.T) {
	const url = "https://a.example/v1"
	w := newWorld(t)
	for field, cases := range map[string][]provider.New{
		"name": {{Name: "a/b"}, {}, {Name: "OpenAI", Key: "k"}}, "kind": {{Name: "x", Kind: "azure"}},
		"base_url": {
			{Name: "x"}, {Name: "x", BaseURL: "a.example"}, {Name: "x", BaseURL: "http://a.example"}, {Name: "x", BaseURL: "http://localhost.example"},
			{Name: "x", BaseURL: "https://u:secret@a.example"}, {Name: "x", BaseURL: url + "?key=secret"}, {Name: "x", BaseURL: "file:///a"},
		},
		"key":    {{Name: "x", Kind: provider.OpenAI}, {Name: "x", BaseURL: url, Key: "secret\nsecret"}},
		"models": {{Name: "x", BaseURL: url, Models: []string{"a b"}}},
	} {
		for _, settings := range cases {
			_, err := w.Add(settings)
			if p, ok := errors.AsType[*problem.Error](err); !ok || p.Field != field || strings.Contains(p.Message, "secret") {
				t.Errorf("%+v: got %v", settings, err)
			}
		}
	}
}

func TestModelsResolveByProviderAndID(t *testing.T) {
	w := newWorld(t)
	must(w.Add(provider.New{Name: "work", Kind: provider.OpenAI, Key: "k", Models: []string{"gpt-4.1"}}))
	for name, want := range map[string]string{
		"work/gpt-4.1": "openai/gpt-4.1", "work/o3": "", "compatible/meta/llama-3:free": "compatible/meta/llama-3:free",
		"gemini/": "", "gemini": "", "gemini/a b": "", "gemini/*": "", "nobody/m": "", "gemini/" + strings.Repeat("x", 201): "",
	} {
		if m, ok := w.Model(name); ok != (want != "") || ok && m.ListKey() != want {
			t.Errorf("%s: resolved: %t", name, ok)
		}
	}
}
