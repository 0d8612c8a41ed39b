package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
	"launchpad/meter"
	"launchpad/test/harness"
)

var summed = []string{"requests", "fresh_input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "estimated_cost", "list_price"}

// sum adds the summed fields of some JSON objects, exactly.
func sum(objects ...gjson.Result) string {
	totals := make([]decimal.Decimal, len(summed))
	for _, object := range objects {
		for i, field := range summed {
			if value := object.Get(field).String(); value != "" {
				totals[i] = totals[i].Add(decimal.RequireFromString(value))
			}
		}
	}
	return fmt.Sprint(totals)
}

// shown is the whole prompt, the cache reads and the output that an answer told its client, in any dialect.
func shown(answer string) [3]int64 {
	u := gjson.Parse(answer[strings.LastIndex(answer, `"usage":`)+len(`"usage":`):])
	read := u.Get("cache_read_input_tokens").Int()
	return [3]int64{
		u.Get("prompt_tokens").Int() + u.Get("input_tokens").Int() + read + u.Get("cache_creation_input_tokens").Int(),
		read + u.Get("prompt_tokens_details.cached_tokens").Int() + u.Get("input_tokens_details.cached_tokens").Int(),
		u.Get("completion_tokens").Int() + u.Get("output_tokens").Int(),
	}
}

// mixedTraffic is hosted, provider, fallen back, cached, failed and cut short, in three dialects, with prices that change.
type mixedTraffic struct {
	*box
	far  *providertest.Server
	keys []string

	mu    sync.Mutex
	shown map[string][3]int64 // by request id
}

func (m *mixedTraffic) send(t *testing.T, r *rand.Rand) {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	model, stream := pick("coder", "coder", "far/claude-sonnet-4-5", "far/not-listed", "either"), r.IntN(2) == 0
	text := pick("same", "same", "hang", "break", fmt.Sprint(r.Uint64()), strings.Repeat("long ", r.IntN(3000)+1))
	path, body := pick(messagesPath, chatPath), strings.Replace(turn(text, 2000, stream), "coder", model, 1)
	if path == chatPath && stream {
		body = strings.Replace(body, "{", `{"stream_options":{"include_usage":true},`, 1)
	} else if r.IntN(3) == 0 {
		path, body = "/v1/responses", fmt.Sprintf(`{"model":%q,"input":%q,"stream":%t}`, model, text, stream)
	}
	if text == "hang" && !stream {
		return
	}
	m.far.Next(providertest.Reply{Text: "Hi.", Fresh: 1 + r.Int64N(300), Read: r.Int64N(200), Written5m: r.Int64N(50), Written1h: r.Int64N(50), Output: 1 + r.Int64N(99), Breaks: pick("", "", "", "error", "silently")})
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	resp, err := m.Open(ctx, http.MethodPost, path, pick(m.keys...), body, "X-Launchpad-Application", pick("", "ide", "batch"), "X-Launchpad-End-User", pick("", "u1"))
	if err != nil {
		t.Error(err)
		return
	}
	if text == "hang" {
		hangUp()
	}
	if answer := harness.Read(resp); answer.Status == http.StatusOK && !strings.Contains(answer.Body, `"error":{`) && !strings.Contains(answer.Body, "response.failed") {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.shown[answer.Header.Get("Request-Id")] = shown(answer.Body)
	}
}

func TestRowsRollupsBreakdownsCountersAndClientsAllAgree(t *testing.T) {
	m := &mixedTraffic{box: newBox(t, enginetest.Options{}, cacheOn, "timezone: Asia/Kolkata"), far: providertest.New(t, provider.Anthropic), shown: map[string][3]int64{}}
	m.engine.Script(func(r enginetest.Request) enginetest.Reply {
		prompt := enginetest.Tokens(r.Body)
		reply := enginetest.Reply{Usage: usage(prompt, prompt/3, 1+prompt%50), Cut: strings.Contains(string(r.Body), "break")}
		if strings.Contains(string(r.Body), `hang"`) {
			reply.Stall = make(chan struct{})
		}
		return reply
	})
	m.Admin(http.MethodPost, "/providers", m.far.Settings("far"))
	m.Admin(http.MethodPut, "/aliases", `{"name":"either","models":["far/claude-sonnet-4-5","coder"]}`)
	m.keys = []string{m.key, m.Client("other")}
	for _, client := range []string{"ci", "other"} {
		m.Admin(http.MethodPatch, "/clients/"+client, `{"providers":["far"]}`)
	}
	m.Admin(http.MethodPut, "/limits", `{"scope":"appliance","limits":[
		{"dimension":"cost","window":"month","amount":"1000","action":"warn"},
		{"dimension":"cost","window":"month","amount":"1000","action":"warn","basis":"list"},
		{"dimension":"requests","window":"month","amount":"100000"}, {"dimension":"concurrency","amount":"1000"},
		{"dimension":"cost","window":"month","amount":"1000","action":"warn","target":"egress"}]}`)

	// A row that is committed just as its price is set waits for the next change of any price, so a priced model goes last.
	for seed, reprice := range []string{"coder", "far/not-listed", "far/claude-sonnet-4-5", "coder"} {
		var clients sync.WaitGroup
		for worker := range uint64(6) {
			clients.Go(func() {
				for r, n := rand.New(rand.NewPCG(uint64(seed), worker)), 0; n < 30; n++ {
					m.send(t, r)
				}
			})
		}
		harness.Eventually(t, "it is midway", func() bool {
			return m.Admin(http.MethodGet, "/usage", nil).Get("totals.requests").Int() > int64(100*seed+50)
		})
		m.Admin(http.MethodPut, "/prices", `{"model":"`+reprice+`","input_per_million":"0.333333333","cache_read_per_million":"0.07","output_per_million":"7.1"}`)
		clients.Wait()
	}
	limits := func() gjson.Result { return m.Admin(http.MethodGet, "/limits", nil).Get("limits") }
	harness.Eventually(t, "nothing is held", func() bool { return limits().Get("#.held").Raw == `["0","0","0","0","0"]` })

	totals := m.Admin(http.MethodGet, "/usage", nil).Get("totals")
	var rows []gjson.Result
	kinds := map[string]int{}
	for line := range strings.Lines(m.Admin(http.MethodGet, "/usage/export?format=jsonl", nil).Body) {
		row := gjson.Parse(line)
		rows = append(rows, row)
		for _, field := range []string{"outcome", "status", "response_cache", "place", "superseded"} {
			kinds[row.Get(field).String()]++
		}
		if told, ok := m.shown[row.Get("id").String()]; ok {
			read := row.Get("cache_read_tokens").Int()
			equal(t, line, told, [3]int64{row.Get("fresh_input_tokens").Int() + read + row.Get("cache_write_tokens").Int(), read, row.Get("output_tokens").Int()})
			delete(m.shown, row.Get("id").String())
		}
	}
	for _, kind := range []string{"answered", "cancelled", "failed", "estimated", "reconciled", "hit", "local", "external", "true"} {
		if kinds[kind] == 0 {
			t.Errorf("no row is %s, so the traffic is not mixed: %v", kind, kinds)
		}
	}
	equal(t, "answers with no row", len(m.shown), 0)
	equal(t, "rows still pending", kinds["pending"], 0)
	equal(t, "the rows' sum", sum(rows...), sum(totals))
	for _, d := range meter.Dimensions() {
		equal(t, "by "+d.String(), sum(m.Admin(http.MethodGet, "/usage?by="+d.String(), nil).Get("groups").Array()...), sum(totals))
	}
	equal(t, "the series", sum(m.Admin(http.MethodGet, "/usage?range=7d&step=hour", nil).Get("series").Array()...), sum(totals))
	counters := fmt.Sprintf(`[%s,%s,"%s","0",%s]`, totals.Get("estimated_cost").Raw, totals.Get("list_price").Raw, totals.Get("requests").Raw,
		m.Admin(http.MethodGet, "/usage?place=external", nil).Get("totals.estimated_cost").Raw)
	equal(t, "the quota counters", limits().Get("#.used").Raw, counters)
}
