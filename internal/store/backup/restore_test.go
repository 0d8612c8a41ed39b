package backup

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestARestoreSaysWhatIsWrongWithItsSource(t *testing.T) {
	dir := t.TempDir()
	cut := filepath.Join(dir, "cut.tar.zst")
	if err := os.WriteFile(cut, append(zstdMagic[:4:4], 0, 0, 0xf9, 0, 0), 0o600); err != nil { // a block of 31 bytes, with none of them
		t.Fatal(err)
	}
	for path, want := range map[string]string{dir: "it is a directory", cut: "it is cut short"} {
		source, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Restore(t.TempDir(), time.Now(), source); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		_ = source.Close()
	}
}
