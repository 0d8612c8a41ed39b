package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestTheUsageCommandPrintsAndExportsTheLedger(t *testing.T) {
	engine := enginetest.New(t, enginetest.Options{OwnedBy: "vllm", Default: enginetest.Reply{Usage: &enginetest.Usage{Prompt: 10_000, Cached: 9600, Completion: 60}}})
	d := harness.Start(t, harness.Attached(engine.URL))
	id := d.Do(http.MethodPost, "/v1/chat/completions", d.Client("ci"), `{"model":"coder","messages":[{"role":"user","content":"Hi"}]}`).Header.Get("Request-Id")

	table := regexp.MustCompile(` +`).ReplaceAllString(d.Run("usage", "--by", "end-user", "--exact"), " ")
	if want := "Not reported 1 400 9,600 0 60 $0.00024 $0.001536 $0.00806 $0.00\nTotal 1 "; !strings.Contains(table, want) {
		t.Errorf("the table is\n%s", table)
	}
	for _, args := range [][]string{{"usage", "export", "--format", "jsonl", "--client", "CI"}, {"usage", "receipt", id}} {
		if row := gjson.Parse(d.Run(args...)); row.Get("id").Str != id || row.Get("estimated_cost").Str != "0.00024" {
			t.Errorf("%q printed %s", args, row.Raw)
		}
	}
}
