package bench

import (
	"context"
	"flag"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"launchpad/engine/enginetest"
	"launchpad/internal/store"
	"launchpad/meter"
	"launchpad/meter/metertest"
	"launchpad/test/harness"
)

var (
	ledgerRows = flag.Int("ledger-rows", 5_000_000, "the rows in BenchmarkLedger's ledger")
	ledgerZone = flag.String("ledger-zone", "Asia/Kolkata", "the time zone of BenchmarkLedger's daemon")
)

// BenchmarkLedger measures the real daemon over a month's ledger of 200 clients.
func BenchmarkLedger(b *testing.B) {
	zone, err := time.LoadLocation(*ledgerZone)
	if err != nil {
		b.Fatal(err)
	}
	engine := enginetest.New(b, enginetest.Options{ContextTokens: 131072, OwnedBy: "vllm"})
	d := harness.New(b, "timezone: "+*ledgerZone+"\n"+harness.Attached(engine.URL))
	clients, began := metertest.Names(200), time.Now()
	metertest.Fill(b, d.StateDir, metertest.Shape{Rows: *ledgerRows, Days: 30, Clients: clients, Zone: zone})
	filling := time.Since(began)
	d.Launch()
	d.AwaitReady()
	var key string
	for _, client := range clients {
		key = d.Client(client)
		d.Limit(client, "month", "1000000")
	}
	signInToConsole(b, d)

	b.Run("start-up", func(b *testing.B) {
		totals := d.Admin(http.MethodGet, "/usage?range=30d&traffic=all", nil).Get("totals")
		rows := totals.Get("requests").Int() + totals.Get("refused_requests").Int()
		file, _ := os.Stat(filepath.Join(d.StateDir, store.FileName))
		b.Logf("%d rows in %d MB, written in %s", rows, file.Size()>>20, filling.Round(time.Second))
		for b.Loop() {
			b.StopTimer()
			d.Signal(syscall.SIGTERM)
			d.Wait()
			b.StartTimer()
			d.Launch()
		}
	})
	d.AwaitReady()

	paths := []string{
		"/api/v1/usage?range=30d&step=day&client=client-007",
		"/api/v1/usage?range=30d&step=day&team=team-3&by=model",
		"/api/v1/usage?by=client&from=" + url.QueryEscape(time.Now().Add(-29*24*time.Hour).Format(time.RFC3339)) + "&to=" + url.QueryEscape(time.Now().Format(time.RFC3339)),
		"/api/v1/savings?range=30d&step=day", "/api/v1/recommendations", "/api/v1/requests?client=client-100&kind=failed", "/api/v1/requests/health?range=30d",
		"/", "/usage?range=30d", "/usage?range=30d&by=key", "/usage?range=30d&by=end_user", "/usage?range=30d&client=client-007", "/usage?range=today&by=client",
		"/requests?range=30d", "/requests?range=30d&client=client-150", "/savings?range=30d", "/savings?range=30d&by=client", "/settings/pricing", "/clients", "/clients/client-007",
	}
	for _, dimension := range meter.Dimensions() {
		paths = append(paths, "/api/v1/usage?range=30d&by="+dimension.String())
	}
	for _, path := range paths {
		b.Run(strings.ReplaceAll(path, "/", " "), func(b *testing.B) {
			for b.Loop() {
				if r := d.Do(http.MethodGet, path, harness.AdminToken, nil); r.Status != http.StatusOK {
					b.Fatalf("%d %.200s", r.Status, r.Body)
				}
			}
		})
	}
	b.Run("scan of every row", func(b *testing.B) {
		const path = "/usage?range=30d&client=client-007&by=application"
		start := time.Now()
		d.Admin(http.MethodGet, path, nil)
		first := time.Since(start)
		for b.Loop() {
			d.Admin(http.MethodGet, path, nil)
		}
		b.ReportMetric(first.Seconds(), "first-s")
	})
	b.Run("serving", func(b *testing.B) { timeAnswers(b, d, key) })
	b.Run("serving during an export", func(b *testing.B) {
		ctx, stop := context.WithCancel(b.Context())
		defer stop()
		var exporting sync.WaitGroup
		var exported int64
		resp, err := d.Open(ctx, http.MethodGet, "/api/v1/usage/export", harness.AdminToken, nil)
		if err != nil {
			b.Fatal(err)
		}
		defer resp.Body.Close()
		exporting.Go(func() { exported, _ = io.Copy(io.Discard, resp.Body) }) // it is stopped before its end
		timeAnswers(b, d, key)
		stop()
		exporting.Wait()
		b.ReportMetric(float64(exported)/1e6/b.Elapsed().Seconds(), "export-MB/s")
	})
}

func signInToConsole(b *testing.B, d *harness.Daemon) {
	d.HTTP.Jar, _ = cookiejar.New(nil)
	const password = "correct horse battery"
	resp, err := d.HTTP.PostForm(d.SetupLink(), url.Values{"password": {password}, "again": {password}})
	if err != nil {
		b.Fatal(err)
	}
	if page := harness.Read(resp); !strings.Contains(page.Body, "Sign out") {
		b.Fatalf("not signed in: %d %s", page.Status, page.Body)
	}
}

func timeAnswers(b *testing.B, d *harness.Daemon, key string) {
	var took []time.Duration
	for b.Loop() {
		start := time.Now()
		if r := d.Do(http.MethodPost, "/v1/chat/completions", key, `{"model":"coder","messages":[{"role":"user","content":"Hi"}]}`); r.Status != http.StatusOK {
			b.Fatalf("%d %s", r.Status, r.Body)
		}
		took = append(took, time.Since(start))
	}
	slices.Sort(took)
	for unit, rank := range map[string]int{"p50-ms": len(took) / 2, "p99-ms": len(took) * 99 / 100, "max-ms": len(took) - 1} {
		b.ReportMetric(took[rank].Seconds()*1e3, unit)
	}
}
