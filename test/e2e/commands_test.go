package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestRoutesAreManagedFromTheCommandLineAndSayWhenTheyDie(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	b.Run("model", "deploy", "small", "--attach", enginetest.New(t, enginetest.Options{}).URL)
	b.Run("alias", "set", "cheap", "small", "--when", "down")
	fails(t, b.Daemon, []string{"alias", "set", "eager", "small", "coder", "--wait-seconds", "0"}, "wait_seconds")
	b.Run("tier", "set", "claude-haiku-*", "cheap")
	b.Run("tier", "set", "gpt-*", "small", "--client", "CI", "--thinking", "off")
	b.Admin(http.MethodPatch, "/clients/ci", `{"models":["small","coder"]}`)
	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"concurrency","amount":"4","target":"model:small"}]}`)
	hasAll(t, b.Run("alias", "remove", "cheap", "--dry-run"), "rule for claude-haiku-* would lead to no model")
	b.Run("tier", "set", "coder", "small")
	hasAll(t, b.Run("model", "remove", "small", "--dry-run"), "rule for coder names it, but never applies",
		"The alias cheap", "rule for claude-haiku-*", "gpt-* in the tier map of ci", "The client ci could then use only coder", `A limit of client "ci"`)
	want(t, b.askFor("claude-haiku-5"), http.StatusOK)

	b.Admin(http.MethodPost, "/clients", `{"name":"narrow","models":["small"]}`)
	b.Run("model", "remove", "small")
	want(t, b.askFor("claude-haiku-5"), http.StatusNotFound, "the tier map sends", "cheap", "has no model left")
	want(t, b.askFor("gpt-9"), http.StatusNotFound, "small", "no longer exists")
	want(t, b.askFor("cheap"), http.StatusNotFound, "is an alias of small")
	hasAll(t, b.Run("status"), "The alias cheap leads only to what no longer exists")
	hasAll(t, b.Run("status"), "1 client may use only models that no longer exist, so every request is refused: narrow")
	hasAll(t, b.Run("limit", "list"), "it binds no request, because small no longer exists")
	hasAll(t, b.Run("alias", "list"), "so its requests are refused")
	hasAll(t, b.Run("tier", "set", "claude-opus-*", "coder"), "claude-opus-*", "leads to cheap, which has no model left")
	fails(t, b.Daemon, []string{"tier", "set", "o*", "small"}, `no model or alias named "small"`)
	fails(t, b.Daemon, []string{"tier", "remove", "o*"}, "no rule")

	b.Run("alias", "set", "cheap", "small", "coder")
	b.Run("tier", "remove", "GPT-*", "--client", "ci")
	want(t, b.askFor("claude-haiku-5"), http.StatusOK)
	equal(t, "critical concerns", b.Admin(http.MethodGet, "/status/attention", nil).Get(`concerns.#(severity=="critical")#.subject`).Raw, "[]")
}

func TestTokensTheAuditLogAndBackupsHaveCommands(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	secret := strings.TrimSpace(b.Run("token", "create", "deployer", "--role", "admin"))
	want(t, b.Do(http.MethodPost, "/api/v1/teams", secret, `{"name":"Payments"}`), http.StatusCreated)
	hasAll(t, b.Run("token", "list"), "deployer", "admin")
	b.Run("token", "revoke", "Deployer")
	want(t, b.Do(http.MethodGet, "/api/v1/teams", secret, nil), http.StatusUnauthorized)

	for args, actions := range map[string]string{
		"--action token":                `["token.revoke","token.create"]`,
		"--action token --limit 1":      `["token.revoke"]`,
		"--actor deployer":              `["team.create"]`,
		"created payments":              `["team.create"]`,
		"--action team --to 2001-01-01": `[]`,
	} {
		equal(t, args, gjson.Get(b.Run(strings.Fields("activity --json "+args)...), "events.#.action").Raw, actions)
	}
	fails(t, b.Daemon, []string{"activity", "--action", "tokens"}, "is not an action")

	made := strings.TrimSpace(b.Run("backup", "create"))
	copied := filepath.Join(t.TempDir(), "copy")
	b.Run("backup", "download", made, copied)
	original, err := os.ReadFile(made)
	must(t, err)
	downloaded, err := os.ReadFile(copied)
	must(t, err)
	equal(t, "the copy is the backup", string(downloaded) == string(original), true)
	fails(t, b.Daemon, []string{"backup", "download", "launchpad.db", copied + "2"}, "no backup named")
}

func TestAServerThatFailsItsTestChangesNothing(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	keyed := enginetest.New(t, enginetest.Options{APIKey: "the-right-key"})
	attach := func(key string, header ...string) harness.Response {
		return b.Do(http.MethodPost, "/api/v1/model-attachments", harness.AdminToken, map[string]string{"name": "lab", "url": keyed.URL, "api_key": key}, header...)
	}
	fails(t, b.Daemon, []string{"model", "deploy", "lab", "--attach", keyed.URL}, "failed its test")
	want(t, b.Do(http.MethodGet, "/api/v1/models/lab", harness.AdminToken, nil), http.StatusNotFound)
	want(t, attach("${ENGINE_KEY}"), http.StatusUnprocessableEntity, "must be the value itself")
	want(t, attach("the-right-key"), http.StatusOK, `"state":"ready"`)
	want(t, attach("the-right-key", "If-Match", `"unset"`), http.StatusPreconditionFailed)
	want(t, attach("a-wrong-key"), http.StatusConflict, "failed its test")
	want(t, b.askFor("lab"), http.StatusOK)
	equal(t, "the log", b.Admin(http.MethodGet, "/activity?action=model&limit=3", nil).Get("events.#.action").Raw, `["model.deploy_failed","model.deploy","model.deploy_done"]`)
	equal(t, "what changed", b.Admin(http.MethodGet, "/activity?action=model.deploy", nil).Get("events.0.detail").Str, "api_key replaced")

	// A replacement that is not waited for keeps its key for the next try, and can be dismissed.
	keyed2 := enginetest.New(t, enginetest.Options{APIKey: "the-second-key"})
	b.Admin(http.MethodPost, "/models", map[string]any{"name": "lab", "url": keyed2.URL, "api_key": "the-second-key", "replica_urls": []string{keyed.URL}})
	var failed gjson.Result
	harness.Eventually(t, "the replacement has failed", func() bool {
		failed = b.Admin(http.MethodGet, "/models/lab", nil).Get("failed_spec")
		return failed.Exists()
	})
	equal(t, "the key that is shown", failed.Get("api_key").Str, "[as last tried]")
	b.Admin(http.MethodPost, "/model-previews", failed.Raw)
	b.Run("model", "dismiss", "lab")
	want(t, b.Do(http.MethodPost, "/api/v1/models", harness.AdminToken, failed.Raw), http.StatusUnprocessableEntity, "must be typed again")
	hasAll(t, b.Run("incidents", "--model", "lab"), "lab was not replaced")
}

func TestAModelsKeyIsReadFromTheVariableThatItNames(t *testing.T) {
	t.Parallel()
	engine := enginetest.New(t, enginetest.Options{APIKey: "the-engine-key"})
	d := harness.New(t, harness.Attached(engine.URL)+`    api_key: "${ENGINE_KEY}"`)
	fails(t, d, []string{"serve", "--config", d.ConfigFile}, "models[0].api_key", "${ENGINE_KEY}, which is not set")
	d.Env = append(d.Env, "ENGINE_KEY=the-engine-key")
	d.Launch()
	d.AwaitReady()
	want(t, d.Do(http.MethodPost, messagesPath, d.Client("ci"), turn("hi", 10, false)), http.StatusOK)
}

func TestAFailedModelWithAFallbackIsNotSaidToRefuseRequests(t *testing.T) {
	b := newBox(t, enginetest.Options{}, `  - {name: broken, engine: command, command: [/no/such/program, "{port}"]}`, "default_model: coder")
	says := func() string {
		return b.Admin(http.MethodGet, "/status/attention", nil).Get(`concerns.#(subject=="broken").text`).Str
	}
	harness.Eventually(t, "the model has failed", func() bool { return strings.Contains(says(), "its requests are refused") })
	b.Run("alias", "set", "either", "broken", "coder")
	hasAll(t, says(), "requests that name it are refused, while those for either go to coder")
	b.Run("alias", "set", "broken", "broken", "coder", "--when", "busy")
	hasAll(t, says(), "requests that name it are refused")
	b.Run("alias", "set", "broken", "broken", "coder")
	hasAll(t, says(), "has failed, and its requests go to coder")
	want(t, b.askFor("broken"), http.StatusOK)
	b.Run("alias", "set", "broken", "coder")
	hasAll(t, b.Admin(http.MethodGet, "/models/broken", nil).Get("shadowed").Raw, "an alias has its name")
}
