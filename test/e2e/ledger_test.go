package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/internal/store"
	"launchpad/internal/store/backup"
	"launchpad/meter"
	"launchpad/test/harness"
)

// restoreBusyFixture returns a stopped box with the store that testdata/stores/README.md describes.
func restoreBusyFixture(t *testing.T, config string) (*box, fixture) {
	t.Parallel()
	dir := filepath.Join(fixtures, "format-1-busy")
	var f fixture
	data, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	must(t, err)
	must(t, json.Unmarshal(data, &f))
	engine := enginetest.New(t, richReply)
	b := &box{Daemon: harness.New(t, harness.Attached(engine.URL)+config), engine: engine, key: f.ClientKey}
	b.Run("backup", "restore", filepath.Join(dir, "store.tar.zst"), filepath.Join(dir, "keys.tar.zst"))
	return b, f
}

func (b *box) storeFormat(t *testing.T) int {
	t.Helper()
	db, err := store.Read(b.StateDir)
	must(t, err)
	defer db.Close()
	format, err := store.FormatOf(db)
	must(t, err)
	return format
}

// doctorSays is the doctor's output, whether or not a check fails.
func (b *box) doctorSays() harness.Response {
	out, _ := b.Command("doctor").CombinedOutput()
	return harness.Response{Body: string(out)}
}

func TestAFormat1StoreIsBackedUpAndUpgradedWhole(t *testing.T) {
	b, f := restoreBusyFixture(t, "")
	worksOffline := func(format int) {
		t.Helper()
		want(t, b.doctorSays(), 0, "The store holds")
		b.Run("compact")
		equal(t, "the format", b.storeFormat(t), format)
	}
	worksOffline(1)

	b.Launch()
	b.AwaitReady()
	for what, had := range f.Answers {
		stillHas(t, what, b.read(what), gjson.ParseBytes(had))
	}
	shows(t, b.Totals("ci"), "requests", "14", "estimated_cost", "0.071439", "pending_requests", "1", "response_cache_hits", "1")
	shows(t, b.Totals("broke"), "refused_requests", "35")
	want(t, b.askFor("coder"), http.StatusOK)
	b.Admin(http.MethodPut, "/prices", `{"model":"compatible/never","input_per_million":"1","output_per_million":"2"}`)
	shows(t, b.Totals("ci"), "requests", "15", "estimated_cost", "0.092759", "pending_requests", "")

	b.halt()
	worksOffline(store.Format)
	b.Launch()
	b.halt()
	backups, err := backup.List(filepath.Join(b.StateDir, "backups"))
	must(t, err)
	equal(t, "backups after two starts", len(backups), 1)
	b.Run("backup", "restore", backups[0].Path)
	equal(t, "the backup's format", b.storeFormat(t), 1)
	b.Launch()
	shows(t, b.Totals("ci"), "requests", "14", "estimated_cost", "0.071439")
}

func TestAnUpgradeWithNoRoomForItsBackupChangesNothing(t *testing.T) {
	backups := t.TempDir()
	b, _ := restoreBusyFixture(t, fmt.Sprintf("backups: {dir: %q}\n", backups))
	freeSpace := smallDisk(t, backups)()
	fails(t, b.Daemon, []string{"serve", "--config", b.ConfigFile}, "from format 1", "make room", "the store is unchanged")
	equal(t, "the format", b.storeFormat(t), 1)
	freeSpace()
	b.Launch()
	shows(t, b.Totals("ci"), "requests", "14")
}

func TestVoidingTheWildRowsOfAnOlderBuildMendsTheTotals(t *testing.T) {
	b, f := restoreBusyFixture(t, "")
	b.Launch()
	b.AwaitReady()
	// The build that wrote these 1,025 rows showed their output as -9214364837600044966.
	equal(t, "the output is huge, not negative", b.Totals("absurd").Get("output_tokens").Int(), 1<<60)
	equal(t, "and so is everyone's", b.read("/usage totals.output_tokens").Int(), 1<<60)

	args := []string{"usage", "void", "--reason", "the engine miscounted"}
	for line := range strings.Lines(b.Run("usage", "export", "--format", "jsonl", "--application", "wild", "--from", "2027-01-01")) {
		args = append(args, gjson.Get(line, "id").Str)
	}
	id := args[len(args)-1]
	want(t, b.Do(http.MethodPost, "/api/v1/requests/"+id+"/void", f.Token, `{"reason":"a viewer"}`), http.StatusForbidden)
	b.Run(args...)
	shows(t, b.Totals("absurd"), "requests", "1026", "void_requests", "1025", "fresh_input_tokens", "1000", "output_tokens", "100", "estimated_cost", "0.004")
	shows(t, b.read("/usage totals"), "estimated_cost", "0.075439")
	shows(t, b.read("/requests/"+id+" void"), "by", "the command line", "reason", "the engine miscounted", "output_tokens", "9007199254740982")
	shows(t, b.read("/activity events.0"), "action", "request.void", "target", id)
	fails(t, b.Daemon, []string{"usage", "void", id, "--reason", "again"}, "already void")
}

func TestVoidingARequestGivesItsLimitBack(t *testing.T) {
	b := newBox(t, richReply)
	first := b.post(messagesPath, turnFor("coder", false))
	b.Limit("ci", "month", b.Usage("ci").Cost)
	want(t, b.askFor("coder"), http.StatusTooManyRequests)
	b.Admin(http.MethodPost, "/requests/"+first.Header.Get("X-Request-Id")+"/void", `{"reason":"a test run"}`)
	shows(t, b.read("/clients/ci/limits limits.0"), "used", "0")
	want(t, b.askFor("coder"), http.StatusOK)
}

// boxWithRows returns a stopped box whose store has a row each minute from a time on, and was last in use at the last of them.
func boxWithRows(t *testing.T, from time.Time, rows int) *box {
	t.Parallel()
	engine := enginetest.New(t, richReply)
	b := &box{Daemon: harness.New(t, harness.Attached(engine.URL)), engine: engine}
	db, err := store.Open(b.StateDir)
	must(t, err)
	db.NoSync = true
	ledger, err := meter.Open(db, slog.Default(), time.UTC)
	must(t, err)
	for i := range rows {
		id := meter.NewID(from.Add(time.Duration(i) * time.Minute))
		must(t, ledger.Commit(&meter.Row{ID: id, Outcome: meter.Answered, Reason: fmt.Sprintf("<row %d>", i), Labels: meter.Labels{meter.Client: "old"}}))
	}
	_, err = store.OpenClock(db, slog.Default(), from.Add(time.Duration(rows)*time.Minute))
	must(t, errors.Join(err, ledger.Close(), db.Close()))
	return b
}

// markAsFormat1 makes the store look as if an older build had been the last to use it.
func (b *box) markAsFormat1(t *testing.T) {
	db, err := store.Open(b.StateDir)
	must(t, err)
	defer db.Close()
	must(t, db.Update(func(tx *store.Tx) error {
		return errors.Join(tx.Bucket([]byte("meta")).Put([]byte("format"), []byte("1")), tx.DeleteBucket([]byte("clock")))
	}))
}

func TestAStartAYearAheadDeletesNothingAndSaysSo(t *testing.T) {
	for _, format := range []int{1, store.Format} {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) {
			// The first row is past its time by the store's own clock, which shows when expiry has run.
			b := boxWithRows(t, time.Now().AddDate(-1, 0, 0).Add(-48*time.Hour), 48*60)
			if format == 1 {
				b.markAsFormat1(t)
			}
			b.Launch()
			b.Admin(http.MethodPut, "/retention", `{"days":1}`)
			b.halt()
			b.Launch()
			harness.Eventually(t, "the oldest rows have expired", func() bool { return b.read("/retention rows_expired_before").Exists() })
			want(t, harness.Response{Body: b.Output()}, 0, "the store was last in use on")
			want(t, b.doctorSays(), 0, "the store was last in use on")
			want(t, b.Admin(http.MethodGet, "/status/attention", nil), http.StatusOK, "The clock")
			rows := strings.Count(b.Admin(http.MethodGet, "/usage/export?format=jsonl", nil).Body, "\n")
			equal(t, "the last day's rows are kept", rows >= 22*60, true)
		})
	}
}

func TestADamagedOldPageIsReportedAndServingGoesOn(t *testing.T) {
	for _, format := range []int{1, store.Format} {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) {
			b := boxWithRows(t, time.Now().Add(-4000*time.Minute), 4000)
			b.Launch()
			b.key = b.Client("ci")
			b.Admin(http.MethodPut, "/retention", `{"days":1}`)
			b.halt()
			if format == 1 {
				b.markAsFormat1(t)
			}
			data, err := os.ReadFile(store.Path(b.StateDir))
			must(t, err)
			for page := range slices.Chunk(data, os.Getpagesize()) {
				if bytes.Contains(page, []byte("<row 100>")) {
					clear(page)
				}
			}
			must(t, os.WriteFile(store.Path(b.StateDir), data, 0o600))

			b.Launch()
			b.AwaitReady()
			harness.Eventually(t, "the damage is logged", func() bool { return strings.Contains(b.Output(), "some of the ledger cannot be read") })
			want(t, b.askFor("coder"), http.StatusOK)
			want(t, b.doctorSays(), 0, "FAIL", "damaged", "launchpad backup restore")
			want(t, b.Admin(http.MethodGet, "/status/attention", nil), http.StatusOK, "is damaged")
			want(t, b.Do(http.MethodGet, "/api/v1/usage?client=old&by=application", harness.AdminToken, nil), http.StatusInternalServerError)
			equal(t, "requests in the rollups", b.Usage("old").Requests, 4000)
			_, err = os.Stat(store.Path(b.StateDir) + ".damaged-format-1")
			equal(t, "a copy from before the upgrade", err == nil, format == 1)
		})
	}
}
