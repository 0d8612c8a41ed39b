package hub

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/engine/weights/hub/hubtest"
)

func quiet(int64, int64) {}

func TestAPulledModelIsFoundOfflineUntilItIsDamaged(t *testing.T) {
	server := hubtest.Serve(t, hubtest.Repos{"org/m": {"a b#-Q8_0.gguf": "eight", "a-Q4_K_M.gguf": "four", "README.md": "x"}})
	c, ref := New(t.TempDir(), os.Getenv), Ref{"org/m", "Q8_0"}
	var done, total int64
	path, err := c.Pull(t.Context(), ref, GGUF, func(d, n int64) { done, total = d, n })
	if data, _ := os.ReadFile(path); err != nil || string(data) != "eight" || done != 5 || total != 5 {
		t.Fatalf("pulled %q, %d of %d: %v", data, done, total, err)
	}
	server.Close()
	if again, err := c.Pull(t.Context(), ref, GGUF, quiet); again != path || err != nil {
		t.Errorf("offline: %q, %v", again, err)
	}
	if _, ok := c.Pulled(Ref{"org/m", "Q4_K_M"}, GGUF); ok {
		t.Error("another quantisation counts as pulled")
	}
	if err := os.Truncate(path, 2); err != nil {
		t.Fatal(err)
	}
	if _, ok := c.Pulled(ref, GGUF); ok {
		t.Error("a cut file counts as pulled")
	}
}

func TestAPullTakesNoCodeAndNoPathOutsideItsFolder(t *testing.T) {
	hubtest.Serve(t, hubtest.Repos{"org/m": {"config.json": "{}", "m.safetensors": "w", "model.py": "x", "../../up.gguf": "x"}})
	c := New(t.TempDir(), os.Getenv)
	if _, err := c.Pull(t.Context(), Ref{Repo: "org/m"}, GGUF, quiet); !errors.Is(err, ErrNoFiles) {
		t.Errorf("as GGUF: %v", err)
	}
	dir, err := c.Pull(t.Context(), Ref{Repo: "org/m"}, Safetensors, quiet)
	if names, _ := filepath.Glob(dir + "/*"); err != nil || len(names) != 2 {
		t.Errorf("pulled %v: %v", names, err)
	}
}

func TestAGatedModelNeedsTheToken(t *testing.T) {
	hubtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hf_x" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		hubtest.Repos{"org/m": {"m.gguf": "w"}}.ServeHTTP(w, r)
	}))
	if _, err := New(t.TempDir(), os.Getenv).Pull(t.Context(), Ref{Repo: "org/m"}, GGUF, quiet); !errors.Is(err, ErrRefused) {
		t.Errorf("without: %v", err)
	}
	t.Setenv("HF_TOKEN", "hf_x\n")
	if _, err := New(t.TempDir(), os.Getenv).Pull(t.Context(), Ref{Repo: "org/m"}, GGUF, quiet); err != nil {
		t.Errorf("with: %v", err)
	}
}

func TestHubNamesAreToldFromPaths(t *testing.T) {
	for source, want := range map[string]string{
		"org/m-2.5": "org/m-2.5", " org/m:q4_k_m ": "org/m:Q4_K_M", "https://huggingface.co/org/m/": "org/m", "hf.co/org/m:Q8_0": "org/m:Q8_0",
		"/org/m": "", "./m": "", "../m": "", "org/..": "", "a/b/c": "", "models/m.gguf": "", "~/m": "", "m": "",
	} {
		if ref, ok := ParseRef(source); ref.String() != want || ok != (want != "") {
			t.Errorf("%q is %q, %v", source, ref, ok)
		}
	}
}

func TestTheRightGGUFFilesAreChosen(t *testing.T) {
	const repo = "m-BF16.gguf m-F16.gguf mmproj-F16.gguf m-UD-Q4_K_M.gguf m-Q4_K_M.gguf Q8/m-q8_0-00002-of-00002.gguf Q8/m-q8_0-00001-of-00002.gguf"
	for _, c := range []struct{ files, quant, want string }{
		{repo, "", "m-Q4_K_M.gguf"},
		{repo, "F16", "m-F16.gguf"},
		{repo, "M-BF16.GGUF", "m-BF16.gguf"},
		{repo, "UD-Q4_K_M", "m-UD-Q4_K_M.gguf"},
		{repo, "Q8_0", "Q8/m-q8_0-00001-of-00002.gguf Q8/m-q8_0-00002-of-00002.gguf"},
		{repo, "Q4_K", ""},
		{"only-mxfp4.gguf README.md", "", "only-mxfp4.gguf"},
		{"m-00001-of-00002.gguf m-00002-of-00002.gguf m.gguf", "", "m.gguf"},
		{"a.gguf b.gguf", "", ""},
	} {
		got, err := GGUF.Choose(strings.Fields(c.files), c.quant)
		if strings.Join(got, " ") != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%q of %s: %v, %v", c.quant, c.files, got, err)
		}
	}
}
