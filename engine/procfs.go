package engine

import (
	"bytes"
	"cmp"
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
	parent              int
	name                string
	ended               bool
}

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
})

func readStat(pid int) (procStat, bool) {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// Field 2, the name, is in parentheses and may hold anything.
	end := bytes.LastIndexByte(data, ')')
	fields := strings.Fields(string(data[end+1:]))
	if len(fields) < 20 {
		return procStat{}, false
	}
	field := func(n int) int { v, _ := strconv.Atoi(fields[n-3]); return v }
	// A zombie holds its memory until its last thread is gone.
	ended := (fields[0] == "Z" || fields[0] == "X") && field(20) <= 1
	name := string(data[bytes.IndexByte(data, '(')+1 : end])
	return procStat{PID: pid, Group: field(5), Session: field(6), Started: field(22), parent: field(4), name: name, ended: ended}, true
}

// processes lists those that are alive, oldest first.
func processes() (all []procStat) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := readStat(pid); ok && !p.ended {
				all = append(all, p)
			}
		}
	}
	slices.SortFunc(all, func(a, b procStat) int { return cmp.Or(a.Started-b.Started, a.PID-b.PID) })
	return all
}

func procLink(pid int, name string) string {
	target, _ := os.Readlink(fmt.Sprintf("/proc/%d/%s", pid, name))
	return target
}

// members lists the run's living processes: those of its process group, unless
// that number has passed to a stranger; those that carry its mark, write to its
// log or are on its record; and the descendants of all these.
func (r *run) members() (members []procStat) {
	if r.Boot != bootID() {
		return nil
	}
	now, exists := readStat(r.Leader.PID)
	groupIsOurs := r.Leader.PID > 0 && (!exists || now.Started == r.Leader.Started)
	for _, p := range processes() {
		if p.Started < r.Leader.Started {
			continue
		}
		if groupIsOurs && p.Group == r.Leader.PID && p.Session == r.Leader.Session ||
			slices.ContainsFunc(members, func(m procStat) bool { return m.PID == p.parent }) ||
			slices.ContainsFunc(r.Workers, func(w procStat) bool { return w.PID == p.PID && w.Started == p.Started }) ||
			r.marked(p.PID) {
			members = append(members, p)
		}
	}
	return members
}

func (r *run) marked(pid int) bool {
	env, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return slices.Contains(strings.Split(string(env), "\x00"), r.marks()[0]) || r.Output != "" && procLink(pid, "fd/2") == r.Output
}
