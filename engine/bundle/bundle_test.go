package bundle

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"launchpad/engine/driver"
	"launchpad/engine/spec"
	"launchpad/engine/weights/hub/hubtest"
)

var quiet = Report{Notes: io.Discard, Step: func(string) func(int64, int64) { return func(int64, int64) {} }}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fakeConda installs a llama-server that needs a library through a link.
const fakeConda = `#!/bin/sh
mkdir -p "$5/bin" "$5/lib"; echo >"$5/lib/l.so.1"; ln -s l.so.1 "$5/lib/l.so"
printf '#!/bin/sh\ntest -f "${0%%/*}/../lib/l.so"' >"$5/bin/llama-server"; chmod +x "$5/bin/llama-server"`

// fakePython saves one wheel, and installs only from that and without an index.
const fakePython = `#!/bin/sh
case "$*" in
*sysconfig*) echo '{"minor":12,"venv":true,"headers":true}';;
"-m venv "*) mkdir -p "$3/bin"; cp "$0" "$3/bin/python";;
"-m pip wheel"*) mkdir -p "$8"; echo '#!/bin/sh' >"$8/vllm-1-py3-none-any.whl";;
"-m pip install"*--no-index*) cp "$9" "${0%/*}/vllm"; chmod +x "${0%/*}/vllm";;
"-m pip"*) exit 1;;
esac`

var models = []spec.Spec{
	{Name: "org/m", Source: "org/m", Engine: driver.VLLM},
	{Name: "org/m:Q8_0", Source: "org/m:Q8_0", Engine: driver.LlamaCpp},
}

// made returns a bundle of both engines and both models. By then the hub and conda are gone.
func made(t *testing.T) []byte {
	hub := hubtest.Serve(t, hubtest.Repos{"org/m": {
		"config.json": "{}", "m.safetensors": "the weights", "1_Pooling/config.json": "{}", "m-Q8_0.gguf": "eight", "m-Q4_0.gguf": "four",
	}})
	bin := t.TempDir()
	check(t, os.WriteFile(bin+"/micromamba", []byte(fakeConda), 0o700))
	check(t, os.WriteFile(bin+"/python3", []byte(fakePython), 0o700))
	t.Setenv("PATH", bin+":/usr/bin:/bin")
	var out bytes.Buffer
	_, err := Create(t.Context(), &out, Order{StateDir: t.TempDir(), Models: models, Engines: []string{driver.VLLM, driver.LlamaCpp}, ForCPU: true}, quiet)
	check(t, err)
	hub.Close()
	check(t, os.WriteFile(bin+"/micromamba", []byte("#!/bin/sh\nexit 1"), 0o700))
	return out.Bytes()
}

func TestABundleGivesABoxWithNoNetworkItsEnginesAndWeights(t *testing.T) {
	file := made(t)
	state := t.TempDir()
	for range 2 {
		_, err := Install(t.Context(), bytes.NewReader(file), state, quiet)
		check(t, err)
	}
	for _, model := range models {
		d := driver.Named(model.Engine)
		if _, ok := d.Package.Installed(state); !ok {
			t.Errorf("%s is not installed", d.Title)
		}
		if _, download, err := d.Estimate(t.Context(), state, model); err != nil || download != 0 {
			t.Errorf("%s has %d bytes to download: %v", model.Source, download, err)
		}
	}
	if _, err := os.Stat(state + "/bundle"); err == nil || bytes.Contains(file, []byte("four")) {
		t.Error("the unpacked copy is left, or the bundle holds weights that nobody asked for")
	}
}

// forged returns a bundle with one member of the test's choice.
func forged(t *testing.T, manifest Manifest, member tar.Header) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	check(t, writeJSON(archive, manifestName, manifest))
	check(t, archive.WriteHeader(&member))
	check(t, archive.Close())
	return out.Bytes()
}

func TestABadBundleIsNamedAndChangesNothing(t *testing.T) {
	file := made(t)
	plain := Manifest{Format: format}
	withEngine := func(arch, version, python string) []byte {
		return forged(t, Manifest{Format: format, Arch: arch, Engines: []Engine{{driver.VLLM, version, python}}}, tar.Header{Name: "x"})
	}
	pinned := driver.Named(driver.VLLM).Package.Version()
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"empty":             {nil, "not a Launchpad bundle"},
		"text":              {bytes.Repeat([]byte("hello\n"), 1000), "not a Launchpad bundle"},
		"half":              {file[:len(file)/2], "cut short"},
		"without its end":   {file[:bytes.LastIndex(file, []byte(checksumsName))], "cut short"},
		"a changed byte":    {bytes.Replace(file, []byte("the weights"), []byte("the weighs!"), 1), "m.safetensors is damaged"},
		"a newer format":    {forged(t, Manifest{Format: format + 1}, tar.Header{Name: "x"}), "same version"},
		"another engine":    {withEngine(runtime.GOARCH, "vllm-0.1", "3.12"), "same version"},
		"another processor": {withEngine("riscv64", pinned, "3.12"), "riscv64"},
		"another Python":    {withEngine(runtime.GOARCH, pinned, "3.99"), "with --python"},
		"too large":         {forged(t, Manifest{Format: format, Bytes: 1 << 60}, tar.Header{Name: "x"}), "disk space"},
		"the store":         {forged(t, plain, tar.Header{Name: "state/launchpad.db"}), "does not belong"},
		"a way out":         {forged(t, plain, tar.Header{Name: "state/models/../../x"}), "does not belong"},
		"a link":            {forged(t, plain, tar.Header{Name: "state/models/x", Typeflag: tar.TypeSymlink, Linkname: ".."}), "does not belong"},
	} {
		state := t.TempDir()
		_, err := Install(t.Context(), bytes.NewReader(c.file), state, quiet)
		left, _ := filepath.Glob(state + "/*")
		if err == nil || !strings.Contains(err.Error(), c.want) || len(left) > 1 || len(left) == 1 && filepath.Base(left[0]) != "bundle.lock" {
			t.Errorf("%s: %v, leaving %v", name, err, left)
		}
	}
}
