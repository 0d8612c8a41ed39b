package process

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"launchpad/engine/failure"
)

// A procStat is what /proc/PID/stat says of a process.
type procStat struct {
	PID, Group, Session int
	// Started is in clock ticks since boot. With PID, it names one process for the whole boot.
	Started int

	parent int
	name   string
	ended  bool
}

func readBootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
}

func readStat(pid int) (procStat, error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return procStat{}, err
	}
	// Field 2, the name, is in parentheses and may hold anything.
	nameStart := bytes.IndexByte(data, '(') + 1
	nameEnd := bytes.LastIndexByte(data, ')')
	fields := strings.Fields(string(data[nameEnd+1:]))
	if len(fields) < 20 {
		return procStat{}, fs.ErrNotExist
	}
	// field returns a number by its position in proc_pid_stat(5).
	field := func(position int) int {
		value, _ := strconv.Atoi(fields[position-3])
		return value
	}
	isZombie := fields[0] == "Z" || fields[0] == "X"
	threads := field(20)
	return procStat{
		PID: pid, Group: field(5), Session: field(6), Started: field(22),
		parent: field(4), name: string(data[nameStart:nameEnd]),
		ended: isZombie && threads <= 1, // A zombie holds its memory until its last thread is gone.
	}, nil
}

// listProcesses returns the living processes, oldest first. It fails rather than leave one out.
func listProcesses() ([]procStat, error) {
	entries, err := os.ReadDir("/proc")
	if failure.IsShortage(err) {
		return nil, err
	}
	var all []procStat
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		p, err := readStat(pid)
		if failure.IsShortage(err) {
			return nil, err
		}
		if err == nil && !p.ended {
			all = append(all, p)
		}
	}
	slices.SortFunc(all, func(a, b procStat) int { return cmp.Or(a.Started-b.Started, a.PID-b.PID) })
	return all, nil
}

func procLink(pid int, name string) string {
	target, _ := os.Readlink(fmt.Sprintf("/proc/%d/%s", pid, name))
	return target
}

// members lists the run's living processes. They are those of its process group,
// those on its record, those that carry its mark or write to its log, and the
// descendants of all these.
func (r *Run) members() ([]procStat, error) {
	if r.record.Boot != r.dir.boot {
		return nil, nil
	}
	leader := r.record.Leader
	current, err := readStat(leader.PID)
	if failure.IsShortage(err) {
		return nil, err
	}
	pidWasReused := err == nil && current.Started != leader.Started
	groupIsOurs := leader.PID > 0 && !pidWasReused

	all, err := listProcesses()
	if err != nil {
		return nil, err
	}
	var members []procStat
	for _, p := range all {
		if p.Started < leader.Started {
			continue
		}
		marked, err := r.isMarked(p.PID)
		if err != nil {
			return nil, err
		}
		inGroup := groupIsOurs && p.Group == leader.PID && p.Session == leader.Session
		isChild := slices.ContainsFunc(members, func(m procStat) bool { return m.PID == p.parent })
		onRecord := slices.ContainsFunc(r.record.Workers, func(w procStat) bool { return w.PID == p.PID && w.Started == p.Started })
		if marked || inGroup || isChild || onRecord {
			members = append(members, p)
		}
	}
	return members, nil
}

// isMarked reports whether a process has the run's mark in its environment, or writes to the run's log.
func (r *Run) isMarked(pid int) (bool, error) {
	env, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	if failure.IsShortage(err) {
		return false, err
	}
	if slices.Contains(strings.Split(string(env), "\x00"), r.mark()) {
		return true, nil
	}
	return r.record.Output != "" && procLink(pid, "fd/2") == r.record.Output, nil
}
