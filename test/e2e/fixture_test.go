package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider"
	"launchpad/internal/store"
	"launchpad/test/harness"
)

var writeFixture = flag.Bool("write-fixture", false, "have this build write the fixture of its store format")

var fixtures = filepath.Join(harness.Root(), "testdata", "stores")

// A fixture is a backup, its key files, and this: what the build that wrote them said of them.
type fixture struct {
	ClientKey string                     `json:"client_key"`
	Token     string                     `json:"token"`
	Answers   map[string]json.RawMessage `json:"answers"` // by a path of the admin API, a space, and a gjson path
}

// fixtureReads leaves out what depends on the day or on the build, such as a limit's use and the catalog's prices.
var fixtureReads = []string{
	"/teams teams", "/clients clients.#.{name,team,models,providers,weight}", "/clients/ci/keys keys.#.{id,label,hint}",
	"/clients/ci/limits limits.#.{target,dimension,window,amount,action}", "/tokens tokens", "/aliases aliases",
	`/prices prices.#(model=="coder")`, "/providers/anthropic @this", "/retention days",
	"/usage totals", "/usage?by=model groups", "/usage?by=client groups",
}

func (b *box) read(what string) gjson.Result {
	path, part, _ := strings.Cut(what, " ")
	return b.Admin(http.MethodGet, path, nil).Get(part)
}

func makeFixture(t *testing.T, dir string) {
	engine := enginetest.New(t, richReply)
	b := &box{Daemon: harness.Start(t, harness.Attached(engine.URL)), engine: engine}
	b.key = b.Client("ci")
	b.Admin(http.MethodPut, "/retention", `{"days":3650}`)
	b.Admin(http.MethodPost, "/teams", `{"name":"platform"}`)
	b.Admin(http.MethodPatch, "/clients/ci", `{"team":"platform"}`)
	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"cost","window":"month","amount":"5.00"},{"dimension":"tokens","window":"day","amount":"9000000","action":"warn"}]}`)
	b.Admin(http.MethodPut, "/prices", `{"model":"coder","input_per_million":"0.2","cache_read_per_million":"0.02","output_per_million":"1"}`)
	b.reach(t, provider.Anthropic)
	b.Admin(http.MethodPut, "/aliases", `{"name":"either","models":["coder","anthropic/claude-opus-5-5"]}`)
	f := fixture{b.key, b.Admin(http.MethodPost, "/tokens", `{"name":"grafana","role":"viewer"}`).Get("secret").Str, map[string]json.RawMessage{}}

	broke := b.Client("broke")
	b.Limit("broke", "day", "0")
	want(t, b.Do(http.MethodPost, messagesPath, broke, turn("hi", 10, false)), http.StatusTooManyRequests)
	reads := fixtureReads
	for _, r := range []harness.Response{b.post(chatPath, turn("hi", 100, true)), b.askFor("either"), b.askFor("anthropic/claude-opus-5-5")} {
		want(t, r, http.StatusOK)
		reads = append(reads, "/requests/"+r.Header.Get("X-Request-Id")+" @this")
	}
	for _, what := range reads {
		answer := b.read(what)
		if !answer.Exists() || answer.Raw == "[]" {
			t.Fatalf("%s reads nothing", what)
		}
		f.Answers[what] = json.RawMessage(answer.Raw)
	}
	data, err := json.MarshalIndent(f, "", " ")
	must(t, err)
	must(t, os.RemoveAll(dir))
	must(t, os.MkdirAll(dir, 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "expected.json"), append(data, '\n'), 0o644))
	b.Run("backup", "create", filepath.Join(dir, "store.tar.zst"))
	b.Run("backup", "keys", filepath.Join(dir, "keys.tar.zst"))
}

// stillHas allows got to have gained fields, and its prose to be reworded.
func stillHas(t *testing.T, where string, got, had gjson.Result) {
	t.Helper()
	switch {
	case had.IsObject():
		for name, value := range had.Map() {
			stillHas(t, where+"."+name, got.Map()[name], value)
		}
	case had.IsArray() && len(got.Array()) == len(had.Array()):
		for i, value := range had.Array() {
			stillHas(t, fmt.Sprintf("%s.%d", where, i), got.Array()[i], value)
		}
	case strings.Contains(had.Str, " ") && got.Str != "":
	case got.Type != had.Type || got.String() != had.String():
		t.Errorf("%s is %s, and was %s", where, got.Raw, had.Raw)
	}
}

func TestStoresOfEveryFormatStillServe(t *testing.T) {
	t.Parallel()
	for format := 1; format <= store.Format; format++ {
		dir := filepath.Join(fixtures, fmt.Sprint("format-", format))
		if *writeFixture && format == store.Format {
			makeFixture(t, dir)
		}
		var f fixture
		data, err := os.ReadFile(filepath.Join(dir, "expected.json"))
		must(t, err)
		must(t, json.Unmarshal(data, &f))

		b := &box{Daemon: harness.New(t, harness.Attached(enginetest.New(t, richReply).URL)), key: f.ClientKey}
		b.Run("backup", "restore", filepath.Join(dir, "store.tar.zst"), filepath.Join(dir, "keys.tar.zst"))
		b.Launch()
		b.AwaitReady()
		for what, had := range f.Answers {
			stillHas(t, what, b.read(what), gjson.ParseBytes(had))
		}
		equal(t, "the provider's key is readable", strings.Contains(b.Run("provider", "list"), "launchpad provider key"), false)
		want(t, b.Do(http.MethodGet, "/metrics", f.Token, nil), http.StatusOK)
		before := b.Usage("ci")
		want(t, b.askFor("coder"), http.StatusOK)
		equal(t, "requests", b.Usage("ci").Requests, before.Requests+1)
	}
}
