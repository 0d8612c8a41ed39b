package install

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/engine/weights/download"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

// fakeConda puts a micromamba first on PATH that makes bin/tool and then runs script.
func fakeConda(t *testing.T, script string) {
	bin := t.TempDir()
	write(t, bin+"/micromamba", "#!/bin/sh\nmkdir -p \"$5/bin\"; echo '#!/bin/sh' >\"$5/bin/tool\"; chmod +x \"$5/bin/tool\"\n"+script)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
}

func TestAnInstallIsMadeOnce(t *testing.T) {
	p, state := Package{dir: "tool", program: "tool", methods: []method{conda("tool=1")}}, t.TempDir()
	fakeConda(t, "")
	path, err := p.Install(t.Context(), state, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	fakeConda(t, "exit 1")
	again, err := p.Install(t.Context(), state, io.Discard)
	if found, _ := p.Find(state); err != nil || again != path || found != path {
		t.Errorf("%q, then %q and %q: %v", path, again, found, err)
	}
}

func TestAnUnfinishedInstallIsNotTrusted(t *testing.T) {
	p, state := Package{dir: "tool", program: "tool", advice: "buy a tool"}, t.TempDir()
	write(t, p.Folder(state)+"/bin/tool", "#!/bin/sh") // as a killed installer leaves it
	if _, err := p.Find(state); err == nil || !strings.Contains(err.Error(), "buy a tool") {
		t.Errorf("after a kill: %v", err)
	}

	fakeConda(t, "echo no such package; exit 1")
	p.methods = []method{conda("tool=1")}
	if _, err := p.Install(t.Context(), state, io.Discard); err == nil ||
		!strings.Contains(err.Error(), "buy a tool") || !strings.Contains(err.Error(), "no such package") {
		t.Errorf("a failed install: %v", err)
	}

	ctx, interrupt := context.WithCancel(t.Context())
	fakeConda(t, "")
	p.methods = []method{{install: func(ctx context.Context, j job) (string, error) {
		defer interrupt()
		return conda("tool=1").install(ctx, j)
	}}}
	if _, err := p.Install(ctx, state, io.Discard); err == nil {
		t.Error("an interrupted install succeeded")
	}
	if _, err := os.Stat(p.Folder(state)); err == nil {
		t.Error("its folder is left")
	}
}

// servedArchive serves a .tar.gz of one folder with these files.
func servedArchive(t *testing.T, folder string, files map[string]string) download.File {
	dir := t.TempDir()
	for name, text := range files {
		write(t, filepath.Join(dir, folder, name), text)
	}
	packed, err := exec.CommandContext(t.Context(), "tar", "-cz", "-C", dir, folder).Output()
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(packed) }))
	t.Cleanup(server.Close)
	return download.File{URL: server.URL, Size: int64(len(packed)), Sum: fmt.Sprintf("%x", sha256.Sum256(packed))}
}

const needsLibrary = "#!/bin/sh\ntest -f \"$(dirname \"$0\")/lib.so\""

func TestTheReleaseArchiveIsTheSecondChoice(t *testing.T) {
	file := servedArchive(t, "tool-b1", map[string]string{"tool": needsLibrary, "lib.so": ""})
	fakeConda(t, "exit 1")
	p := Package{dir: "tool", program: "tool", methods: []method{conda("tool=1"), archive(file)}}
	if path, err := p.Install(t.Context(), t.TempDir(), io.Discard); err != nil || !strings.HasSuffix(path, "tool-b1/tool") {
		t.Errorf("%q: %v", path, err)
	}
}

func TestAGPUBoxGetsTheGPUBuildOrIsToldThatItDidNot(t *testing.T) {
	fakeConda(t, "")
	state := t.TempDir()
	cuda := &Package{dir: "tool-cuda", program: "tool", methods: []method{archive()}}
	p := Package{dir: "tool", program: "tool", methods: []method{conda("tool=1")}, gpuBuild: cuda}
	var notes strings.Builder
	if path, err := p.InstallFor(t.Context(), true, state, &notes); err != nil || strings.Contains(path, "cuda") || !strings.Contains(notes.String(), "CPU alone") {
		t.Fatalf("%q, saying %q: %v", path, &notes, err)
	}

	cuda.methods = []method{archive(
		servedArchive(t, "tool-b1", map[string]string{"tool": needsLibrary}),
		servedArchive(t, "cudart", map[string]string{"lib.so": ""}),
	)}
	path, err := p.InstallFor(t.Context(), true, state, io.Discard)
	if found, _ := p.Find(state); err != nil || !strings.Contains(path, "tool-cuda") || found != path {
		t.Errorf("installed %q, and found %q: %v", path, found, err)
	}
}
