//go:build drill

package drill

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// engineLoad is clients that each send one request after another, half of them streamed.
type engineLoad struct {
	*harness.Daemon
	stop    func()
	answers [6]atomic.Int64 // by client
	cut     atomic.Int64    // failed after their output had begun
	lost    atomic.Int64    // failed with none
}

func startEngineLoad(t *testing.T, d *harness.Daemon) *engineLoad {
	ctx, cancel := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	l, key := &engineLoad{Daemon: d, stop: func() { cancel(); clients.Wait() }}, d.Client("load")
	t.Cleanup(l.stop)
	for i := range l.answers {
		body := fmt.Sprintf(`{"model":"coder","max_tokens":4,"stream":%t,"messages":[{"role":"user","content":"Hi"}]}`, i%2 == 0)
		clients.Go(func() {
			for ctx.Err() == nil {
				switch r := d.Do(http.MethodPost, "/v1/messages", key, body); {
				case r.Status == http.StatusOK && (strings.Contains(r.Body, "message_stop") || r.Get("stop_reason").Exists()):
					l.answers[i].Add(1)
				case strings.Contains(r.Body, "content_block_delta"):
					l.cut.Add(1)
				default:
					if l.lost.Add(1) <= 3 {
						t.Errorf("a request with no output failed: %d %s", r.Status, r.Body)
					}
				}
				select {
				case <-ctx.Done():
				case <-time.After(5 * time.Millisecond):
				}
			}
		})
	}
	return l
}

// awaitRound returns when each client has had a whole answer to a new request.
func (l *engineLoad) awaitRound(t *testing.T) {
	var before [len(l.answers)]int64
	for i := range before {
		before[i] = l.answers[i].Load()
	}
	for i := range before {
		harness.Eventually(t, "every client is answered", func() bool { return l.answers[i].Load() >= before[i]+2 })
	}
}

func (l *engineLoad) String() string {
	var answered int64
	for i := range l.answers {
		answered += l.answers[i].Load()
	}
	return fmt.Sprintf("%d requests answered, %d cut in mid-answer, %d failed with no output", answered, l.cut.Load(), l.lost.Load())
}

// enginePID is that of the engine that serves, or 0.
func enginePID(d *harness.Daemon) int {
	return int(d.Admin(http.MethodGet, "/models/coder", nil).Get(`replicas.#(state=="ready").pid`).Int())
}

func awaitOtherEngine(t *testing.T, d *harness.Daemon, old int) {
	harness.Eventually(t, "another engine serves", func() bool { pid := enginePID(d); return pid != 0 && pid != old })
}

// strayProcesses counts the daemon's living descendants that are not of the engine that serves.
func strayProcesses(d *harness.Daemon, mark string) (n int) {
	serving := enginePID(d)
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		env, _ := os.ReadFile(path)
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		if group, _ := syscall.Getpgid(pid); strings.Contains(string(env), mark) && group != serving {
			n++
		}
	}
	return n
}

func engineConfig(t *testing.T, model map[string]any) string {
	model["name"] = "coder"
	config, err := json.Marshal(map[string]any{"models": []any{model}})
	if err != nil {
		t.Fatal(err)
	}
	return string(config)
}

func fakeEngine(t *testing.T, c enginetest.Child, mark string) map[string]any {
	c.WorkerFile = filepath.Join(t.TempDir(), "workers")
	c.Default.Text, c.Default.Pace = []string{"a", "b", "c"}, 5*time.Millisecond
	return map[string]any{"engine": "command", "command": c.Command(t), "env": []string{mark}}
}

func realEngine(t *testing.T, mark string) map[string]any {
	enginetest.Program(t, "llama-server")
	return map[string]any{
		"engine": "llamacpp", "source": filepath.Join(harness.Root(), "testdata", "tiny.gguf"),
		"context_tokens": 4096, "args": []string{"-t", "1"}, "env": []string{mark},
	}
}

func eachEngine(t *testing.T, drill func(t *testing.T, model map[string]any, mark string)) {
	for _, name := range []string{"fake with a worker", "llama-server"} {
		t.Run(name, func(t *testing.T) {
			mark := "DRILL_MARK=" + t.TempDir()
			if name == "llama-server" {
				drill(t, realEngine(t, mark), mark)
			} else {
				drill(t, fakeEngine(t, enginetest.Child{}, mark), mark)
			}
		})
	}
}

func TestEngineKills(t *testing.T) {
	eachEngine(t, func(t *testing.T, model map[string]any, mark string) {
		const kills = 100
		d := harness.Start(t, engineConfig(t, model))
		load := startEngineLoad(t, d)
		var recoveries []time.Duration
		for range kills {
			load.awaitRound(t)
			pid, began := enginePID(d), time.Now()
			if pid == 0 || syscall.Kill(pid, syscall.SIGKILL) != nil {
				t.Fatal("no engine serves")
			}
			awaitOtherEngine(t, d, pid)
			recoveries = append(recoveries, time.Since(began).Round(time.Millisecond))
		}
		load.awaitRound(t)
		load.stop()
		slices.Sort(recoveries)
		strays := strayProcesses(d, mark)
		t.Logf("%d kills: %s; %d stray processes; recovery median %s, worst %s", kills, load, strays, recoveries[kills/2], recoveries[kills-1])
		if strays > 0 {
			t.Fail()
		}
	})
}

func TestEngineThatYieldsNoTokens(t *testing.T) {
	dir := t.TempDir()
	mark := "DRILL_MARK=" + dir
	model := fakeEngine(t, enginetest.Child{MuteDir: dir}, mark)
	model["hang_timeout"] = "2s"
	d := harness.Start(t, engineConfig(t, model))
	load := startEngineLoad(t, d)
	load.awaitRound(t)
	pid, began := enginePID(d), time.Now()
	if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(pid)), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	awaitOtherEngine(t, d, pid)
	took := time.Since(began).Round(100 * time.Millisecond)
	load.awaitRound(t)
	load.stop()
	strays := strayProcesses(d, mark)
	t.Logf("replaced after %s, with hang_timeout 2s: %s; %d stray processes", took, load, strays)
	if strays > 0 || load.cut.Load() > 0 {
		t.Fail()
	}
}

func TestEngineReplacements(t *testing.T) {
	eachEngine(t, func(t *testing.T, model map[string]any, mark string) {
		const replacements = 20
		d := harness.Start(t, engineConfig(t, model))
		load := startEngineLoad(t, d)
		for i := range replacements {
			load.awaitRound(t)
			pid := enginePID(d)
			model["env"] = []string{mark, fmt.Sprint("VERSION=", i)}
			d.Configure(engineConfig(t, model))
			d.Signal(syscall.SIGHUP)
			awaitOtherEngine(t, d, pid)
		}
		load.awaitRound(t)
		load.stop()
		harness.Eventually(t, "the old engines are gone", func() bool { return strayProcesses(d, mark) == 0 })
		t.Logf("%d replacements: %s", replacements, load)
		if load.cut.Load() > 0 {
			t.Fail()
		}
	})
}
