package process

import (
	"bytes"
	"io"
	"syscall"
	"testing"
)

func TestOutputTakesLittleMemoryAndItsEndIsKept(t *testing.T) {
	file, err := openDir(t, t.TempDir()).NewRun().createOutput()
	if err != nil {
		t.Fatal(err)
	}
	finished := make(chan struct{})
	close(finished)
	follow(file, finished, func(r io.Reader) {
		line := append(bytes.Repeat([]byte("x"), 1<<20), "end\n"...)
		for range 20 {
			_, _ = file.Write(line)
			if got, _ := io.ReadAll(r); !bytes.Equal(got, line) {
				t.Fatalf("read %d bytes of %d", len(got), len(line))
			}
		}
		var stat syscall.Stat_t
		if err := syscall.Fstat(int(file.Fd()), &stat); err != nil || stat.Blocks*512 > 3*keptOutput {
			t.Errorf("it takes %d bytes: %v", stat.Blocks*512, err)
		}
	})
}
