//go:build drill

package drill

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"launchpad/engine/enginetest"
	"launchpad/internal/store"
	"launchpad/meter/metertest"
	"launchpad/test/harness"
)

const (
	// backupRowsVariable lowers the drill's size. At full size it needs about 8 GB of disk.
	backupRowsVariable = "DRILL_BACKUP_ROWS"
	// The load is up to 400 requests a second, and ends by itself after about 20 minutes.
	loadClients  = 8
	loadPause    = 20 * time.Millisecond
	loadRequests = 60_000
)

// A steadyLoad sends small requests until it is stopped, or the daemon is gone.
type steadyLoad struct {
	answered atomic.Int64
	stopping atomic.Bool
	clients  sync.WaitGroup
	began    time.Time

	mu      sync.Mutex
	took    []time.Duration
	refused int
}

func startLoad(t *testing.T, d *harness.Daemon, key string) *steadyLoad {
	load := &steadyLoad{began: time.Now()}
	for range loadClients {
		load.clients.Go(func() {
			pace := time.Tick(loadPause)
			for sent := 0; sent < loadRequests && !load.stopping.Load(); sent++ {
				<-pace
				load.send(d, key)
			}
		})
	}
	t.Cleanup(load.stop)
	harness.Eventually(t, "it is under load", func() bool { return load.answered.Load() >= 500 })
	return load
}

func (l *steadyLoad) send(d *harness.Daemon, key string) {
	began := time.Now()
	answer := d.Do(http.MethodPost, "/v1/messages", key, request("Hi", false))
	l.mu.Lock()
	defer l.mu.Unlock()
	if !ended(answer) {
		l.refused++
		return
	}
	l.answered.Add(1)
	l.took = append(l.took, time.Since(began))
}

func (l *steadyLoad) stop() {
	l.stopping.Store(true)
	l.clients.Wait()
}

// summary describes a load that has just been stopped.
func (l *steadyLoad) summary() string {
	slices.Sort(l.took)
	count := len(l.took)
	return fmt.Sprintf("%d requests at %.0f a second took %v (median), %v (p99) and %v (slowest)", count, float64(count)/time.Since(l.began).Seconds(),
		l.took[count/2].Round(100*time.Microsecond), l.took[count*99/100].Round(time.Millisecond), l.took[count-1].Round(time.Millisecond))
}

func storeFileSize(t *testing.T, d *harness.Daemon) int64 {
	info, err := os.Stat(store.Path(d.StateDir))
	if err != nil {
		t.Fatal(err)
	}
	return info.Size()
}

// evictStore drops a stopped daemon's store from the page cache, as a reboot does.
func evictStore(t *testing.T, d *harness.Daemon) {
	file, err := os.Open(store.Path(d.StateDir))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED); err != nil {
		t.Fatal(err)
	}
}

// bytesReadFromDisk returns how much the daemon has read that was not cached.
func bytesReadFromDisk(t *testing.T, d *harness.Daemon) (bytes int64) {
	counters, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", d.PID()))
	if err != nil {
		t.Fatal(err)
	}
	_, value, _ := strings.Cut(string(counters), "read_bytes:")
	if _, err := fmt.Sscan(value, &bytes); err != nil {
		t.Fatal(err)
	}
	return bytes
}

func TestALargeStoreIsBackedUpUnderLoadAndStartsQuicklyAfterAKill(t *testing.T) {
	rows, err := strconv.Atoi(cmp.Or(os.Getenv(backupRowsVariable), "10000000"))
	if err != nil {
		t.Fatalf("%s: %v", backupRowsVariable, err)
	}
	config := "timezone: UTC\n" + harness.Attached(enginetest.New(t, enginetest.Options{}).URL)
	d := harness.New(t, config)
	began := time.Now()
	metertest.Fill(t, d.StateDir, metertest.Shape{Rows: rows, Days: 80, Clients: metertest.Names(50), Zone: time.UTC})
	t.Logf("%d rows make a store of %d MB, filled in %v", rows, storeFileSize(t, d)/1e6, time.Since(began).Round(time.Second))
	d.Launch()
	d.AwaitReady()
	key := d.Client("load")
	d.Limit("load", "month", "1000000")

	archive, answeredBefore := backUpUnderLoad(t, d, key)
	wantRestorable(t, harness.New(t, config), archive, answeredBefore)
	killAfterRowsExpire(t, d, key)
}

// backUpUnderLoad returns the backup, and how many answers had ended when it was asked for.
func backUpUnderLoad(t *testing.T, d *harness.Daemon, key string) (archive string, answeredBefore int64) {
	load := startLoad(t, d, key)
	load.stop()
	t.Logf("with no backup, %s", load.summary())

	load = startLoad(t, d, key)
	answeredBefore = d.Usage("load").Requests
	sizeBefore := storeFileSize(t, d)
	began := time.Now()
	archive = strings.TrimSpace(d.Run("backup", "create"))
	took := time.Since(began)
	load.stop()
	growth := storeFileSize(t, d) - sizeBefore
	t.Logf("a backup took %v and the file grew by %.1f MB; %s", took.Round(time.Second), float64(growth)/1e6, load.summary())
	if growth > 50e6 || load.refused > 0 {
		t.Errorf("the file may grow by 50 MB, and %d requests failed", load.refused)
	}
	return archive, answeredBefore
}

func wantRestorable(t *testing.T, other *harness.Daemon, archive string, answeredBefore int64) {
	other.Run("backup", "restore", archive)
	other.Launch()
	if ids := counterEqualsRows(t, other); int64(len(ids)) < answeredBefore {
		t.Errorf("the backup has %d rows, though %d answers had ended before it", len(ids), answeredBefore)
	}
	other.Signal(syscall.SIGTERM)
	other.Wait()
	if err := os.RemoveAll(other.StateDir); err != nil {
		t.Fatal(err)
	}
}

// killAfterRowsExpire frees an eighth of the store, kills the daemon under load, and starts it with nothing cached.
func killAfterRowsExpire(t *testing.T, d *harness.Daemon, key string) {
	load := startLoad(t, d, key)
	d.Admin(http.MethodPut, "/retention", `{"days":70}`)
	hasExpired := func() bool {
		return d.Admin(http.MethodGet, "/retention", nil).Get("rows_expired_before").Time().After(time.Now().AddDate(0, 0, -71))
	}
	for deadline := time.Now().Add(10 * time.Minute); !hasExpired(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the rows did not expire")
		}
	}
	d.Signal(syscall.SIGKILL)
	d.Wait()
	load.stop()
	t.Logf("while rows expired, %s", load.summary())

	evictStore(t, d)
	began := time.Now()
	d.Launch()
	took := time.Since(began)
	read := bytesReadFromDisk(t, d)
	t.Logf("the start after kill -9 took %v, and read %d MB of %d", took.Round(time.Millisecond), read/1e6, storeFileSize(t, d)/1e6)
	if read > 100e6 {
		t.Error("a start should read under 100 MB, whatever the store's size")
	}
	d.AwaitReady()
	load = startLoad(t, d, key)
	load.stop()
	t.Logf("with the expired rows' pages free, %s", load.summary())
	counterEqualsRows(t, d)
}
