package hostcache

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"launchpad/engine/placement"
)

// SharedMemoryDir is where programs keep the memory that their processes share.
const SharedMemoryDir = "/dev/shm"

// Memory is a reading of the machine's memory, in bytes. What cannot be read is 0.
type Memory struct {
	// Total and Available are within the limits of the daemon's control group, as in a container.
	Total     uint64
	Available uint64
	// SharedTotal and SharedFree are those of /dev/shm, whose files also count against Available.
	SharedTotal uint64
	SharedFree  uint64
}

// ReadMemory reads this machine's memory.
func ReadMemory() Memory {
	memory := readOwnMemory(os.DirFS("/"))
	var shared unix.Statfs_t
	if err := unix.Statfs(SharedMemoryDir, &shared); err == nil {
		memory.SharedTotal = shared.Blocks * uint64(shared.Bsize)
		memory.SharedFree = shared.Bavail * uint64(shared.Bsize)
	}
	return memory
}

func readOwnMemory(root fs.FS) Memory {
	const kB = 1024
	meminfo := readText(root, "proc/meminfo")
	memory := Memory{Total: kB * sumOf(meminfo, "MemTotal:"), Available: kB * sumOf(meminfo, "MemAvailable:")}
	for line := range strings.Lines(readText(root, "proc/self/cgroup")) {
		// A line is ID:CONTROLLERS:PATH, and version 2 names no controllers.
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		switch {
		case len(fields) < 3:
		case fields[1] == "":
			memory.limit(root, cgroupV2, fields[2])
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			memory.limit(root, cgroupV1, fields[2])
		}
	}
	return memory
}

// A cgroupVersion names the files of one version of control groups.
type cgroupVersion struct {
	mount      string
	limitFiles []string
	// usedKeys are the lines of memory.stat for memory that cannot be reclaimed.
	usedKeys []string
}

var (
	cgroupV1 = cgroupVersion{"sys/fs/cgroup/memory", []string{"memory.limit_in_bytes"}, []string{"total_rss", "total_shmem"}}
	cgroupV2 = cgroupVersion{"sys/fs/cgroup", []string{"memory.max", "memory.high"}, []string{"anon", "shmem"}}
)

// limit lowers the reading to the limits of a control group, and of each group above it.
func (m *Memory) limit(root fs.FS, version cgroupVersion, group string) {
	group = path.Join("/", group)
	dir := path.Join(version.mount, group)
	for _, name := range version.limitFiles {
		limit, err := strconv.ParseUint(strings.TrimSpace(readText(root, path.Join(dir, name))), 10, 64)
		if err != nil {
			continue // The file is missing, or says "max".
		}
		used := sumOf(readText(root, path.Join(dir, "memory.stat")), version.usedKeys...)
		m.Total = min(m.Total, limit)
		m.Available = min(m.Available, placement.Minus(limit, used))
	}
	if group != "/" {
		m.limit(root, version, path.Dir(group))
	}
}

// readText returns "" for a file that cannot be read.
func readText(root fs.FS, name string) string {
	data, _ := fs.ReadFile(root, name)
	return string(data)
}

// sumOf adds up the numbers on the lines that begin with one of the keys.
func sumOf(text string, keys ...string) uint64 {
	var sum uint64
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(keys, fields[0]) {
			number, _ := strconv.ParseUint(fields[1], 10, 64)
			sum += number
		}
	}
	return sum
}
