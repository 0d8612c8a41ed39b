package engine

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// procStat is what /proc/PID/stat says of a process.
type procStat struct {
	PID, Group, Session int
	Started             int // clock ticks since boot; with PID, it is never reused in one boot
	ended               bool
}

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
})

func readStat(pid int) (procStat, bool) {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// Field 2, the name, is in parentheses and may hold anything.
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) < 20 {
		return procStat{}, false
	}
	field := func(n int) int { v, _ := strconv.Atoi(fields[n-3]); return v }
	// A zombie holds its memory until its last thread is gone.
	ended := (fields[0] == "Z" || fields[0] == "X") && field(20) <= 1
	return procStat{PID: pid, Group: field(5), Session: field(6), Started: field(22), ended: ended}, true
}

// members lists the run's living processes: those of its process group, unless
// that number has passed to a stranger, and those that carry its mark.
func (r *run) members() (pids []int) {
	if r.Boot != bootID() {
		return nil
	}
	now, exists := readStat(r.Leader.PID)
	groupIsOurs := r.Leader.PID > 0 && (!exists || now.Started == r.Leader.Started)
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		p, ok := readStat(pid)
		if !ok || p.ended || p.Started < r.Leader.Started {
			continue
		}
		if groupIsOurs && p.Group == r.Leader.PID && p.Session == r.Leader.Session || r.marked(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (r *run) marked(pid int) bool {
	env, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return slices.Contains(strings.Split(string(env), "\x00"), r.marks()[0])
}
