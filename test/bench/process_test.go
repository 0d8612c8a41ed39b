package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func read(path string) string {
	data, _ := os.ReadFile(path) // a thread can end at any moment
	return string(data)
}

func threads(pid int) []string {
	dirs, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
	return dirs
}

// tree is a process and all below it.
func tree(pid int) []int {
	pids := []int{pid}
	for _, thread := range threads(pid) {
		for child := range strings.FieldsSeq(read(thread + "/children")) {
			n, _ := strconv.Atoi(child)
			pids = append(pids, tree(n)...)
		}
	}
	return pids
}

// cpuTime is the user and system time of a process tree's threads.
func cpuTime(pid int) (total time.Duration) {
	for _, pid := range tree(pid) {
		for _, thread := range threads(pid) {
			var ran time.Duration
			_, _ = fmt.Sscan(read(thread+"/schedstat"), &ran)
			total += ran
		}
	}
	return total
}

// memory sums a field of /proc/PID/status, such as VmRSS, over a process tree, in MiB.
func memory(pid int, field string) (total float64) {
	for _, pid := range tree(pid) {
		var kib float64
		_, value, _ := strings.Cut(read(fmt.Sprintf("/proc/%d/status", pid)), field+":")
		_, _ = fmt.Sscan(value, &kib)
		total += kib / 1024
	}
	return total
}
