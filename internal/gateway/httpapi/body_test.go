package httpapi

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/budget"
)

func compress(encoding string, plain []byte) []byte {
	var packed bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&packed)
	if encoding == "zstd" {
		encoder, _ := zstd.NewWriter(&packed, zstd.WithWindowSize(maxBodyBytes), zstd.WithEncoderConcurrency(1))
		// An early flush makes the frame declare its window, and not its size.
		_, _ = encoder.Write(plain[:1])
		_ = encoder.Flush()
		w, plain = encoder, plain[1:]
	}
	_, _ = w.Write(plain)
	_ = w.Close()
	return packed.Bytes()
}

func read(encoding string, packed []byte, memory *budget.Reservation) ([]byte, *dialect.Error) {
	r := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(packed))
	r.Header.Set("Content-Encoding", encoding)
	return readBody(r, memory)
}

func TestACompressedBodyIsReadWholeUpToTheLimit(t *testing.T) {
	noise := make([]byte, 300_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, encoding := range []string{"gzip", "zstd"} {
		for _, plain := range [][]byte{[]byte("{}"), noise, bytes.Repeat([]byte("ab"), 8<<10), bytes.Repeat([]byte("ab"), 1<<20)} {
			got, failure := read(encoding, compress(encoding, plain), budget.New(64<<20).Reserve("ci"))
			if failure != nil || !bytes.Equal(got, plain) {
				t.Errorf("%s of %d bytes: got %d, %v", encoding, len(plain), len(got), failure)
			}
		}
		bomb := compress(encoding, make([]byte, maxBodyBytes+1))
		if _, failure := read(encoding, bomb, budget.New(64<<20).Reserve("ci")); failure == nil || failure.Status != http.StatusRequestEntityTooLarge {
			t.Errorf("%s of a byte too many: %v", encoding, failure)
		}
		if _, failure := read(encoding, bomb, budget.New(8<<20).Reserve("ci")); failure != budget.ErrExhausted {
			t.Errorf("%s past the budget: %v", encoding, failure)
		}
	}
}

func TestAZstdWindowTakesNoMemory(t *testing.T) {
	packed := compress("zstd", []byte(`{"model":"coder"}`))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, failure := read("zstd", packed, budget.New(64<<20).Reserve("ci"))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; failure != nil || allocated > 2<<20 {
		t.Errorf("allocated %d bytes: %v", allocated, failure)
	}
}
