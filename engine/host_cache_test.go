package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/engine/hostcache"
)

// fakeVLLM returns the Spec of a fake that takes vLLM's flags. A shell command runs before each start.
func fakeVLLM(t *testing.T, before string) Spec {
	dir := t.TempDir()
	program := filepath.Join(dir, "vllm")
	check(t, os.WriteFile(program, fmt.Appendf(nil, "#!/bin/sh\n%s\nexec '%s' \"$@\"\n", before, standIn(t)), 0o700))
	check(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(`{"vision_config":{}}`), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "model.safetensors"), []byte("\x02\x00\x00\x00\x00\x00\x00\x00{}"), 0o600))
	return Spec{Name: "m", Engine: driver.VLLM, Source: dir, Binary: program}
}

// openLargeFleet opens a fleet on a machine with 1000 GiB, of which half can be shared.
func openLargeFleet(t *testing.T, opts Options) *Fleet {
	f := openFleet(t, opts)
	f.hostCaches = hostcache.NewAllocator(func() hostcache.Memory {
		return hostcache.Memory{Total: 1000 * hostcache.GiB, Available: 990 * hostcache.GiB, SharedTotal: 500 * hostcache.GiB, SharedFree: 500 * hostcache.GiB}
	})
	return f
}

func commands(m *Model) (lines []string) {
	for _, line := range m.Logs() {
		if strings.Contains(line, "vllm serve ") {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestEnginesGetTheHostCacheThatThePreviewShowed(t *testing.T) {
	f := openLargeFleet(t, Options{GPUs: readings(device(0, 80, 80), device(1, 80, 80), device(2, 80, 80))})
	spec := fakeVLLM(t, "")
	spec.Replicas = 2
	const flag = "--kv-offloading-size 150"
	preview := f.Preview(t.Context(), spec)
	if len(preview.Engines) != 2 || !strings.HasSuffix(preview.Engines[1].Command, flag) || !strings.Contains(fmt.Sprint(preview.Notes), "host cache") {
		t.Fatalf("got %+v", preview)
	}
	m := apply(t, f, spec)
	eventually(t, "both engines", func() bool {
		replicas := m.Status().Replicas
		return replicas[0].State == StateReady && replicas[1].State == StateReady
	})
	for i, r := range m.Status().Replicas {
		if r.HostCacheBytes != preview.Engines[i].HostCacheBytes || !strings.HasSuffix(commands(m)[i], flag) || !m.Vision() {
			t.Errorf("got %+v from %s", r, commands(m)[i])
		}
	}
}

func TestAnEngineThatFailsWithAHostCacheIsDeployedWithoutAndSaysSo(t *testing.T) {
	spec := fakeVLLM(t, `case "$*" in *--kv-offloading-size*) echo "ValueError: no connector for this model"; exit 1;; esac`)
	m := deploy(t, openLargeFleet(t, Options{}), spec)
	if d := outcome(t, m); d.Stage != StageDone {
		t.Fatalf("got %+v", d)
	}
	r := m.Status().Replicas[0]
	if r.HostCacheBytes != 0 || r.Restarts != 0 || len(r.Notices) != 1 || !strings.Contains(r.Notices[0].Text, "no connector for this model") {
		t.Errorf("got %+v", r)
	}

	// After a crash it does not fail again first. A restart by hand tries the cache again.
	check(t, syscall.Kill(pidOf(m), syscall.SIGKILL))
	eventually(t, "a third start", func() bool { return len(commands(m)) >= 3 && m.Status().State == StateReady })
	m.Restart()
	ready(t, m)
	var withCache []bool
	for _, command := range commands(m) {
		withCache = append(withCache, strings.Contains(command, "--kv-offloading-size"))
	}
	if fmt.Sprint(withCache) != "[true false false true false]" {
		t.Errorf("the starts had a cache: %v", withCache)
	}
}

func TestAFailureThatTheHostCacheDidNotCauseDoesNotCostIt(t *testing.T) {
	count := filepath.Join(t.TempDir(), "starts")
	m := apply(t, openLargeFleet(t, Options{}), fakeVLLM(t, fmt.Sprintf(`echo >> '%s'; [ $(wc -l < '%[1]s') -gt 2 ] || exit 1`, count)))
	ready(t, m)
	if r := m.Status().Replicas[0]; r.HostCacheBytes == 0 || len(r.Notices) != 0 {
		t.Errorf("got %+v", r)
	}
}

func TestTheHostCacheOfAnEngineThatWasKilledIsFreed(t *testing.T) {
	name := fmt.Sprintf("/dev/shm/vllm_offload_test%d_", os.Getpid())
	m := apply(t, openLargeFleet(t, Options{}), fakeVLLM(t, "exec 9> "+name+"$$.mmap"))
	ready(t, m)
	file := fmt.Sprint(name, pidOf(m), ".mmap")
	if !exists(file) {
		t.Fatal("the engine has no cache file")
	}
	check(t, syscall.Kill(pidOf(m), syscall.SIGKILL))
	eventually(t, "the file's removal", func() bool { return !exists(file) })
}

func TestTheRootCauseOutlastsALongLog(t *testing.T) {
	spec := fakeVLLM(t, `echo "(Worker_TP0 pid=2) ERROR 01-02 10:00:00 [w.py:1] ValueError: the root"; seq 2000
echo "RuntimeError: Engine core initialization failed. See root cause above."; exit 1`)
	if d := outcome(t, deploy(t, openFleet(t, Options{}), spec)); !strings.HasSuffix(d.Cause, "ValueError: the root") {
		t.Errorf("got %+v", d)
	}
}

func TestAModelWhoseCallArrivesAsTextIsNotDeployed(t *testing.T) {
	for text, want := range map[string]Stage{
		"<tool_call>read_file<arg_key>path</arg_key><arg_value>notes.txt</arg_value></tool_call>":              StageFailed,
		"<｜DSML｜invoke name=\"read_file\">\n<｜DSML｜parameter name=\"path\" string=\"true\">/project/notes.txt": StageFailed,
		`functions.read_file:0 {"path": "notes.txt"}`:                                                          StageFailed,
		`call:read_file{path:<|"|>notes.txt<|"|>}`:                                                             StageFailed,
		"I would call read_file with the path notes.txt, if I could.":                                          StageDone,
	} {
		fake := enginetest.New(t, enginetest.Options{Default: enginetest.Reply{Text: []string{text}}})
		spec := Spec{Engine: driver.Attached, URL: fake.URL}
		if d := outcome(t, deploy(t, openFleet(t, Options{}), spec)); d.Stage != want {
			t.Errorf("%s: got %+v", text, d)
		}
		spec.SkipToolCheck = true
		if d := outcome(t, deploy(t, openFleet(t, Options{}), spec)); d.Stage != StageDone {
			t.Errorf("%s, with the check skipped: got %+v", text, d)
		}
	}
}

func TestATemplateWithNoKnownParserIsPointedOut(t *testing.T) {
	spec := fakeVLLM(t, "")
	check(t, os.WriteFile(filepath.Join(spec.Source, "chat_template.jinja"), []byte("{% if tools %}<new_syntax>{% endif %}"), 0o600))
	m := apply(t, openLargeFleet(t, Options{}), spec)
	ready(t, m)
	if notices := m.Status().Replicas[0].Notices; len(notices) != 1 || !strings.Contains(notices[0].Fix, "--tool-call-parser") {
		t.Errorf("got %+v", notices)
	}
}
