package engine

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// forwarders are the programs that listen on a container's behalf.
var forwarders = regexp.MustCompile(`^(docker|rootless|conmon|pasta|passt|slirp)`)

// listeners are the sockets that listen on a TCP port, as /proc/PID/fd names
// them. exposed says that one does so on all addresses.
func listeners(port string) (sockets []string, exposed bool) {
	const listening = "0A"
	number, _ := strconv.Atoi(port)
	suffix := fmt.Sprintf(":%04X", number)
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			if f := strings.Fields(line); len(f) > 9 && f[3] == listening && strings.HasSuffix(f[1], suffix) {
				sockets = append(sockets, "socket:["+f[9]+"]")
				exposed = exposed || strings.Trim(strings.TrimSuffix(f[1], suffix), "0") == ""
			}
		}
	}
	return sockets, exposed
}

// checkListener fails if the port that an engine was given is seen to be held by
// a stranger, who may have taken it while the engine loaded. An engine with a
// stop command, or in a container, is not held to be our descendant.
func (r *replica) checkListener(in *instance) error {
	if in.port == "" {
		return nil
	}
	sockets, exposed := listeners(in.port)
	holds := func(pid int) bool {
		entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
		return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return slices.Contains(sockets, procLink(pid, "fd/"+e.Name())) })
	}
	if len(r.spec.Stop) == 0 && !slices.ContainsFunc(in.process.run.Workers, func(p procStat) bool { return holds(p.PID) }) {
		for _, p := range processes() {
			if holds(p.PID) && !forwarders.MatchString(p.name) && procLink(p.PID, "ns/mnt") == procLink(os.Getpid(), "ns/mnt") {
				return fmt.Errorf("%s: port %s is held by %s (pid %d), which it did not start; an engine that runs outside its command needs stop", addressInUse, in.port, p.name, p.PID)
			}
		}
	}
	if exposed {
		r.log.Warn("the engine listens on all addresses, where it can be used without metering; bind it to "+loopback, "port", in.port)
	}
	return nil
}
