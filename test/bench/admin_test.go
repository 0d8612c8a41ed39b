package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"launchpad/engine/enginetest"
	"launchpad/meter/metertest"
	"launchpad/test/harness"
)

// box is a daemon that has been in use for a month.
type box struct {
	*harness.Daemon
	key, request string // one of each, to look up
	roster       string // a file of as many clients again
}

// usedBox has 100,000 rows and 200 clients with a limit and five keys each, or so many times that.
func usedBox(b *testing.B, times int) *box {
	engine := enginetest.New(b, enginetest.Options{ContextTokens: 131072, OwnedBy: "vllm"})
	x := &box{Daemon: harness.New(b, harness.Attached(engine.URL))}
	clients, roster := metertest.Names(200*times), "name,team,cost per month\n"
	metertest.Fill(b, x.StateDir, metertest.Shape{Rows: 100_000 * times, Days: 30, Clients: clients, Zone: time.UTC})
	x.Launch()
	x.AwaitReady()
	for i, client := range clients {
		x.key = x.Client(client)
		for range 4 {
			x.Admin(http.MethodPost, "/clients/"+client+"/keys", "{}")
		}
		x.Limit(client, "month", "1000000")
		roster += fmt.Sprintf("new-%d,team-%d,50\n", i, i/20)
	}
	x.request = x.Do(http.MethodPost, "/v1/messages", x.key, string(saying(`"Hi"`, false)[0])).Header.Get("Request-Id")
	x.roster = writeFile(b, b.TempDir(), "roster.csv", roster)
	signInToConsole(b, x.Daemon)
	return x
}

func (x *box) fill(text string) string {
	return strings.NewReplacer("REQUEST", x.request, "ROSTER", x.roster, "BACKUP", filepath.Join(filepath.Dir(x.roster), "backup")).Replace(text)
}

func (x *box) get(b *testing.B, path, key string) {
	resp, err := x.Open(b.Context(), http.MethodGet, x.fill(path), key, nil)
	if err != nil {
		b.Fatal(err)
	}
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil || resp.StatusCode != http.StatusOK || resp.Request.URL.Path == "/sign-in" {
		b.Fatalf("%s: status %d, %v", resp.Request.URL, resp.StatusCode, err)
	}
}

func (x *box) command(b *testing.B, line string) {
	defer os.Remove(x.fill("BACKUP"))
	var complaint strings.Builder
	cmd := x.Command(strings.Fields(x.fill(line))...)
	cmd.Stderr = &complaint
	if cmd.Run() != nil {
		b.Fatalf("%s: %s", line, &complaint)
	}
}

var (
	pages = strings.Fields(`/ /models /models?view=deploy /models?view=attach /models/coder /gpus /playground /activity
		/usage /usage?range=30d /usage?range=30d&by=client /usage?range=30d&by=key /usage?range=30d&by=end_user /usage?range=30d&client=client-007
		/usage?range=30d&client=client-007&by=application /requests?range=30d /requests?range=30d&client=client-150 /requests?range=30d&view=health
		/requests/REQUEST /savings?range=30d /savings?range=30d&by=client /clients /clients?view=teams /clients?view=limits /clients?view=alerts
		/clients?view=import /clients/client-007 /settings/pricing /settings/routing /settings/names /settings/configurations /settings/administrators`)
	calls = strings.Fields(`/api/v1/clients /api/v1/limits /api/v1/recommendations /api/v1/usage?range=30d&by=client /api/v1/requests/REQUEST
		/api/v1/usage/export?range=30d /api/v1/usage/export?range=30d&format=jsonl /api/v1/usage/export?range=30d&by=key /metrics`)
	commands = []string{
		"--version", "status", "doctor", "client list", "client show client-007", "client import ROSTER --preview", "key list client-007", "key create client-008",
		"team list", "limit list", "limit set client client-009 --tokens 1000000000 --per week", "alert list", "model list", "provider list",
		"usage", "usage --by client", "usage --step day", "usage receipt REQUEST", "usage export --client client-007", "usage export", "backup create BACKUP",
	}
)

// BenchmarkAdmin times each console page, API call and command on a box of the usual size and on one ten times that.
func BenchmarkAdmin(b *testing.B) {
	usual, large := usedBox(b, 1), usedBox(b, 10)
	both := func(name string, do func(*testing.B, *box)) {
		b.Run(strings.ReplaceAll(name, "/", " "), func(b *testing.B) {
			times := timed(func() { do(b, large) })
			small, big := median(timed(func() { do(b, usual) })), median(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(small.Seconds()*1000, "usual-ms")
			b.ReportMetric(big.Seconds()*1000, "tenfold-ms")
			b.ReportMetric(times[0].Seconds()*1000, "tenfold-first-ms")
			b.ReportMetric(float64(big)/float64(small), "×time")
			b.ReportMetric(memory(large.PID(), "RssAnon"), "tenfold-MiB")
		})
	}
	for _, path := range pages {
		both("page"+path, func(b *testing.B, x *box) { x.get(b, path, "") })
	}
	for _, path := range calls {
		both("call"+path, func(b *testing.B, x *box) { x.get(b, path, harness.AdminToken) })
	}
	for _, path := range []string{"/v1/usage", "/v1/models"} {
		both("call"+path, func(b *testing.B, x *box) { x.get(b, path, x.key) })
	}
	for _, line := range commands {
		both("launchpad "+line, func(b *testing.B, x *box) { x.command(b, line) })
	}
	both("stop and start", func(_ *testing.B, x *box) {
		x.Signal(syscall.SIGTERM)
		x.Wait()
		x.Launch()
	})
}

// timed makes three runs, and up to nine if they begin within a second.
func timed(do func()) (times []time.Duration) {
	for first := time.Now(); len(times) < 3 || len(times) < 9 && time.Since(first) < time.Second; {
		began := time.Now()
		do()
		times = append(times, time.Since(began))
	}
	return times
}
