package provider_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/embeddings"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/dialect/responses"
	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
)

var (
	asMessages, asChat, asResponses dialect.Codec = messages.Codec{}, chat.Codec{}, responses.Codec{}

	codecs = []dialect.Codec{asMessages, asChat, asResponses}
	// models has one of each way in which a provider is spoken to, given tools.
	models = []string{"anthropic/claude-opus-5-5", "openai/gpt-4.1", "openai/gpt-5.6-sol", "gemini/gemini-3-pro", "compatible/kimi"}
)

const (
	claude = "anthropic/claude-opus-5-5"
	hello  = `"messages":[{"role":"user","content":"hi"}]`
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// world is a registry with a stand-in of each kind, under the kind's name.
type world struct {
	*provider.Registry
	t     *testing.T
	db    *store.DB
	dir   string
	mocks map[string]*providertest.Server
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, dir: t.TempDir(), mocks: map[string]*providertest.Server{}}
	w.db = must(store.Open(w.dir))
	t.Cleanup(func() { _ = w.db.Close() })
	w.reopen()
	for _, kind := range []provider.Kind{provider.Anthropic, provider.OpenAI, provider.Gemini, provider.Compatible} {
		w.mocks[string(kind)] = providertest.New(t, kind)
		must(w.Add(w.mocks[string(kind)].Settings(string(kind))))
	}
	return w
}

func (w *world) reopen() { w.Registry = must(provider.Open(w.db, w.dir)) }

func (w *world) mock(model string) *providertest.Server { return w.mocks[strings.Split(model, "/")[0]] }

// read completes a request's members with those that it needs and lacks.
func read(c dialect.Codec, members string) *dialect.Request {
	given, all := gjson.Parse("{"+members+"}"), []string{`"model":"asked"`}
	if c == asMessages && !given.Get("max_tokens").Exists() {
		all = append(all, `"max_tokens":32000`)
	}
	if !given.Get("messages").Exists() && !given.Get("input").Exists() {
		all = append(all, map[bool]string{true: `"input":"hi"`, false: hello}[c == asResponses])
	}
	return must(c.ReadRequest([]byte("{" + strings.TrimSuffix(strings.Join(append(all, members), ","), ",") + "}")))
}

// result is one exchange.
type result struct {
	fit       dialect.Fit
	sent, out string
	end       dialect.End
	err       *dialect.Error
}

// try does what the gateway does. It fills in s's profile.
func (w *world) try(model string, c dialect.Codec, members string, s dialect.Sending, header http.Header) (r result) {
	req := read(c, members)
	m, _ := w.Model(model)
	server := m.Server(req)
	if req.Dialect == (embeddings.Codec{}).Name() {
		server = m.EmbeddingsServer()
	}
	s.Profile = m.Profile()
	var err error
	defer func() {
		if err != nil && !errors.As(err, &r.err) {
			w.t.Fatal(err)
		}
	}()
	if r.fit, err = server.Check(req); err != nil {
		return r
	}
	r.sent = string(server.AppendRequest(nil, req, s))
	resp, err := m.Post(w.t.Context(), server.Path(), []byte(r.sent), header)
	if err != nil {
		return r
	}
	defer resp.Body.Close()
	if answer := must(io.ReadAll(resp.Body)); resp.StatusCode != http.StatusOK {
		r.err = server.ReadError(resp.StatusCode, answer)
	} else {
		r.out, r.end, err = relay(server, c.NewWriter(req, dialect.Head{ID: "7", Model: "asked"}), answer)
	}
	return r
}

// ask is try, streamed upstream, for an exchange that must succeed.
func (w *world) ask(model string, c dialect.Codec, members string) result {
	w.t.Helper()
	return w.ok(w.try(model, c, members, dialect.Sending{Stream: true}, nil))
}

func (w *world) ok(r result) result {
	w.t.Helper()
	if r.err != nil {
		w.t.Fatalf("%v\nsent %s", r.err, r.sent)
	}
	return r
}

// relay feeds a stream in small pieces, and wipes each once it is read.
func relay(server dialect.Server, w dialect.Writer, answer []byte) (_ string, end dialect.End, err error) {
	var out []byte
	r := server.NewReader(w, dialect.Sending{})
	if bytes.HasPrefix(answer, []byte("{")) {
		out, err = r.Whole(out, answer)
		answer = nil
	}
	for piece := range slices.Chunk(answer, 97) {
		buffer := bytes.Clone(piece)
		if out, err = r.Feed(out, buffer); err != nil {
			break
		}
		clear(buffer)
	}
	if err == nil {
		out, end, err = r.Finish(out)
	}
	if err != nil {
		return string(out), end, err
	}
	return string(w.Close(out, end)), end, nil
}

// expect checks pairs of a gjson path and the JSON found there, which is "" for nothing.
func expect(t *testing.T, doc string, pairs ...string) {
	t.Helper()
	if !json.Valid([]byte(doc)) {
		t.Fatalf("not JSON: %s", doc)
	}
	for pair := range slices.Chunk(pairs, 2) {
		if got := gjson.Get(doc, pair[0]).Raw; got != pair[1] {
			t.Errorf("%s\n got %s\nwant %s\n  in %.3000s", pair[0], got, pair[1], doc)
		}
	}
}

func eventsOf(stream string) (events []string) {
	for line := range strings.Lines(stream) {
		if data, ok := strings.CutPrefix(strings.TrimSpace(line), "data: "); ok && data != "[DONE]" {
			events = append(events, data)
		}
	}
	return events
}

// accumulate folds a Messages stream as Anthropic's SDK does.
func accumulate(t *testing.T, stream string) (message anthropic.BetaMessage) {
	t.Helper()
	for _, data := range eventsOf(stream) {
		var event anthropic.BetaRawMessageStreamEventUnion
		if err := errors.Join(json.Unmarshal([]byte(data), &event), message.Accumulate(event)); err != nil {
			t.Fatalf("%v in %s", err, stream)
		}
	}
	return message
}

func (w *world) Add(typed provider.New) (provider.Provider, error) {
	return settingtest.Make(w.db, func(change *setting.Change) (provider.Provider, error) { return w.Registry.Add(change, typed) })
}

func (w *world) Update(name string, edit provider.Change) (provider.Provider, error) {
	return settingtest.Make(w.db, func(change *setting.Change) (provider.Provider, error) {
		return w.Registry.Update(change, setting.Numbered(edit.Revision), name, edit)
	})
}

func (w *world) SetStopped(stopped bool) error {
	return settingtest.Apply(w.db, func(change *setting.Change) error { return w.Registry.SetStopped(change, setting.Any, stopped) })
}
