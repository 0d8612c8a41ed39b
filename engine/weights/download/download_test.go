package download

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var content = strings.Repeat("0123456789", 100_000)

func serve(t *testing.T, h http.HandlerFunc) File {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return File{URL: server.URL, Path: filepath.Join(t.TempDir(), "f"), Size: int64(len(content)), Sum: fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}
}

func whole(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

func mustFetch(t *testing.T, f File) {
	t.Helper()
	err := All(t.Context(), []File{f}, func(int64, int64) {})
	if data, _ := os.ReadFile(f.Path); err != nil || string(data) != content {
		t.Fatalf("got %d bytes: %v", len(data), err)
	}
}

func TestAnInterruptedDownloadResumes(t *testing.T) {
	var asked atomic.Value
	f := serve(t, func(w http.ResponseWriter, r *http.Request) {
		asked.Store(r.Header.Get("Range"))
		if asked.Load() != "" {
			whole(w, r)
			return
		}
		_, _ = io.WriteString(w, content[:len(content)/2])
		<-r.Context().Done()
	})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if err := All(ctx, []File{f}, func(int64, int64) { interrupt() }); err == nil || sizeOf(f.Path) >= 0 {
		t.Fatalf("interrupted: %v, with %d bytes under the final name", err, sizeOf(f.Path))
	}
	want := fmt.Sprintf("bytes=%d-", sizeOf(f.part()))
	mustFetch(t, f)
	if asked.Load() != want {
		t.Errorf("asked for %q, not %q", asked.Load(), want)
	}
}

func TestABadStartIsRecoveredFrom(t *testing.T) {
	for name, first := range map[string]http.HandlerFunc{
		"cut":           func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, content[:9]) },
		"busy":          func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"ignores range": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, content) },
		"resumes junk":  whole,
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			f := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if calls.Add(1) == 1 {
					first(w, r)
				} else {
					whole(w, r)
				}
			})
			if err := os.WriteFile(f.part(), []byte("junk"), 0o600); err != nil {
				t.Fatal(err)
			}
			mustFetch(t, f)
		})
	}
}

func TestAWrongChecksumLeavesNothing(t *testing.T) {
	f := serve(t, whole)
	f.Sum = strings.Repeat("0", 64)
	err := All(t.Context(), []File{f}, func(int64, int64) {})
	if left, _ := filepath.Glob(f.Path + "*"); err == nil || !strings.Contains(err.Error(), "checksum") || left != nil {
		t.Errorf("%v, leaving %v", err, left)
	}
}

func TestWhatCannotFitIsRefusedFirst(t *testing.T) {
	f := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("it was requested") })
	f.Size = 1 << 62
	if err := All(t.Context(), []File{f}, func(int64, int64) {}); err == nil || !strings.Contains(err.Error(), "disk space") {
		t.Error(err)
	}
}
