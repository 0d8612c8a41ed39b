package process

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// cacheFiles matches the files in which vLLM keeps its host cache. It removes
// them once it has loaded, but those of an engine that died sooner would hold
// their memory until the machine restarts.
const cacheFiles = "/dev/shm/vllm_offload_*.mmap"

// removeAbandoned removes the files that match a pattern, were written after a
// given time, and that no process has open. A large cache goes on in files
// named FILE.1, FILE.2 and so on, which share the fate of the first.
func removeAbandoned(pattern string, after time.Time) (removed []string) {
	paths, _ := filepath.Glob(pattern + "*")
	var abandoned []string
	for _, path := range paths {
		first := strings.TrimSuffix(strings.TrimRight(path, "0123456789"), ".")
		_, err := os.Lstat(first)
		if isAbandoned(path, after) && (os.IsNotExist(err) || isAbandoned(first, after)) {
			abandoned = append(abandoned, path)
		}
	}
	for _, path := range abandoned {
		if err := os.Remove(path); err == nil {
			removed = append(removed, path)
		}
	}
	return removed
}

func isAbandoned(path string, after time.Time) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	// A file's time comes from a clock that lags by a few milliseconds.
	if err != nil || info.ModTime().Before(after.Add(-time.Second)) {
		return false
	}
	// The kernel gives a write lease only on a file that nobody else has open or
	// mapped, in any container. Closing the file ends the lease.
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
	return err == nil
}
