package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/gpu/gputest"
	"launchpad/internal/ops/health"
	"launchpad/test/harness"
)

func TestMetricsNeedATokenAndAgreeWithTheLedger(t *testing.T) {
	b := newBox(t, richReply)
	keyID := b.Admin(http.MethodGet, "/clients/ci/keys", nil).Get("keys.0.id").Str
	b.Limit("ci", "day", "0.048")
	b.Admin(http.MethodPut, "/limits", object{"scope": "key", "name": keyID, "limits": []object{{"dimension": "requests", "window": "day", "amount": "2"}}})
	for _, status := range []int{http.StatusOK, http.StatusOK, http.StatusTooManyRequests} {
		want(t, b.post(messagesPath, turn("hi", 100, true)), status)
	}
	want(t, b.Do(http.MethodGet, "/metrics", "", nil), http.StatusUnauthorized)
	want(t, b.Do(http.MethodGet, "/metrics", b.key, nil), http.StatusUnauthorized)
	viewer := b.Admin(http.MethodPost, "/tokens", `{"name":"prometheus","role":"viewer"}`).Get("secret").Str
	page := b.Do(http.MethodGet, "/metrics", viewer, nil)
	want(t, page, http.StatusOK,
		`launchpad_requests_total{model="coder",outcome="answered"} 2`, `launchpad_client_requests_total{client="ci",outcome="refused"} 1`,
		`launchpad_tokens_total{kind="cache_read",model="coder"} 19200`, `launchpad_cost_dollars_total{model="coder"} 0.00048`,
		`launchpad_time_to_first_token_seconds_count{model="coder"} 2`, `launchpad_request_errors_total{status="429"} 1`,
		`owner="ci",scope="client",target="all",window="day"} 0.01`, `owner="",scope="key",target="all",window="day"} 1`, `launchpad_model_up{model="coder"} 1`)
	equal(t, "a key is in a label", strings.Contains(page.Body, keyID) || strings.Contains(page.Body, b.key), false)
	want(t, harness.Response{Body: b.Run("status")}, 0, "coder (default)", "2 requests", "1 refused")
}

// examine runs the doctor, and returns the worst grade of each check.
func examine(t *testing.T, d *harness.Daemon) (grades map[string]health.Grade, text string) {
	t.Helper()
	out, err := d.Command("doctor", "--json", "--config", d.ConfigFile).Output()
	var report health.Report
	must(t, json.Unmarshal(out, &report))
	equal(t, "the exit status follows the report", err == nil, report.Healthy)
	grades = map[string]health.Grade{}
	for _, f := range report.Findings {
		equal(t, f.Detail+" has a fix", f.Fix != "", f.Grade == health.Warn || f.Grade == health.Fail)
		if grades[f.Check] != health.Fail {
			grades[f.Check] = f.Grade
		}
	}
	return grades, string(out)
}

func TestTheDoctorExplainsWhyADaemonCouldNotStart(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	d := harness.New(t, "tls: {cert_file: none.crt, key_file: none.key}\nmodels: [{name: big, engine: vllm, source: org/model, binary: ./no-such-vllm}]")
	driver := gputest.New(t)
	driver.Upgrade()
	d.Env = append(d.Env, "LAUNCHPAD_LISTEN="+taken.Addr().String(), driver.Env())
	grades, text := examine(t, d)
	for _, check := range []string{"port", "tls", "driver", "engine"} {
		equal(t, check, grades[check], health.Fail)
	}
	want(t, harness.Response{Body: text}, 0, "launchpad engine install vllm", "reboot")
	_, err = os.Stat(d.StateDir)
	equal(t, "the doctor makes no state directory", os.IsNotExist(err), true)

	d.Configure("modles: []")
	grades, _ = examine(t, d)
	equal(t, "config", grades["config"], health.Fail)
}

func TestTheDoctorNoticesAnEngineThatHidesItsCache(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	b.engine.Queue(enginetest.Reply{Events: []string{`{"choices":[{"index":0,"delta":{"content":"hi"},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"completion_tokens":1}}`, "[DONE]"}})
	want(t, b.post(messagesPath, turn("hi", 100, true)), http.StatusOK)
	grades, _ := examine(t, b.Daemon)
	equal(t, "grades", fmt.Sprint(grades["daemon"], " ", grades["engine"], " ", grades["store"], " ", grades["cache"]), "ok ok ok warn")
}

func TestPrometheusAcceptsThePageAndTheRules(t *testing.T) {
	b, promtool := newBox(t, richReply), enginetest.Program(t, "promtool")
	want(t, b.askFor("coder"), http.StatusOK)
	configs := filepath.Join(harness.Root(), "configs")
	// The dashboard's queries, as rules, are parsed as well.
	dashboard, err := os.ReadFile(filepath.Join(configs, "grafana-dashboard.json"))
	must(t, err)
	queries := "groups:\n- name: dashboard\n  rules:\n"
	for i, query := range (harness.Response{Body: string(dashboard)}).Get("panels.#.targets.#.expr|@flatten").Array() {
		queries += fmt.Sprintf("  - {record: query%d, expr: %s}\n", i, regexp.MustCompile(`\$__\w+`).ReplaceAllString(query.Raw, "5m"))
	}
	queriesFile := filepath.Join(t.TempDir(), "queries.yaml")
	must(t, os.WriteFile(queriesFile, []byte(queries), 0o600))
	for _, args := range [][]string{{"metrics"}, {"rules", filepath.Join(configs, "prometheus-alerts.yaml"), queriesFile}} {
		cmd := exec.Command(promtool, append([]string{"check"}, args...)...)
		cmd.Stdin = strings.NewReader(b.Do(http.MethodGet, "/metrics", harness.AdminToken, nil).Body)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	}
}
