//go:build cgo

package gpu

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
)

// maxAncestors ends a walk up the process tree that reused pids have made a loop.
const maxAncestors = 32

// groupsOf returns the process groups of a process that NVML named, and of its
// ancestors. In a container NVML may give the host's pid, which here is nobody
// or somebody else, so the process counts only if it has CUDA loaded. Reading
// that can block on a hung driver, and so is the sampler's job.
func groupsOf(proc fs.FS, pid int) (groups []int) {
	maps, _ := fs.ReadFile(proc, fmt.Sprintf("%d/maps", pid))
	if !bytes.Contains(maps, []byte("/libcuda.so")) && !bytes.Contains(maps, []byte("/dev/nvidia")) {
		return nil
	}
	for range maxAncestors {
		stat, _ := fs.ReadFile(proc, fmt.Sprintf("%d/stat", pid))
		var state string
		var group int
		// The name before these fields is in parentheses, and may hold anything.
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &pid, &group); err != nil {
			break
		}
		if group > 0 && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	return groups
}
