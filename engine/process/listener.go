package process

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"launchpad/engine/failure"
)

// forwarders are the programs that listen on a container's behalf.
var forwarders = regexp.MustCompile(`^(docker|rootless|conmon|pasta|passt|slirp)`)

// CheckListener fails if the engine's port is seen to be held by a stranger, who
// may have taken it while the engine loaded. An engine that has a stop command,
// or runs in a container, need not be our descendant.
//
// exposed is true if the port is open on all addresses.
func (p *Process) CheckListener(port string) (exposed bool, err error) {
	sockets, exposed := listeners(port)
	holdsPort := func(process procStat) bool { return holdsAny(process.PID, sockets) }
	if len(p.run.record.Stop) > 0 {
		return exposed, nil
	}
	ours, err := p.run.members()
	if err != nil || slices.ContainsFunc(ours, holdsPort) {
		return exposed, err
	}
	all, err := listProcesses()
	if err != nil {
		return exposed, err
	}
	for _, other := range all {
		inContainer := procLink(other.PID, "ns/mnt") != procLink(os.Getpid(), "ns/mnt")
		if !inContainer && !forwarders.MatchString(other.name) && holdsPort(other) {
			return exposed, failure.Errorf(failure.AddressInUse,
				"its address is in use: port %s is held by %s (pid %d), which it did not start; an engine that runs outside its command needs stop",
				port, other.name, other.PID)
		}
	}
	return exposed, nil
}

// listeners returns the sockets that listen on a TCP port, as /proc/PID/fd names
// them, and whether one of them does so on all addresses.
func listeners(port string) (sockets []string, exposed bool) {
	const (
		addressColumn = 1
		stateColumn   = 3
		inodeColumn   = 9
		listening     = "0A"
	)
	number, _ := strconv.Atoi(port)
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			columns := strings.Fields(line)
			if len(columns) <= inodeColumn || columns[stateColumn] != listening {
				continue
			}
			if host, ok := strings.CutSuffix(columns[addressColumn], fmt.Sprintf(":%04X", number)); ok {
				sockets = append(sockets, "socket:["+columns[inodeColumn]+"]")
				exposed = exposed || strings.Trim(host, "0") == ""
			}
		}
	}
	return sockets, exposed
}

func holdsAny(pid int, sockets []string) bool {
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	return slices.ContainsFunc(descriptors, func(fd os.DirEntry) bool {
		return slices.Contains(sockets, procLink(pid, "fd/"+fd.Name()))
	})
}
