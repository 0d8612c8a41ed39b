package health

import (
	"context"
	"errors"
	"net"
	"syscall"
)

func checkPort(_ context.Context, box Box) []result {
	if box.Daemon != nil {
		return passed("The daemon", "listens on "+box.Daemon.Address)
	}
	address := box.Config.Listen
	_, port, _ := net.SplitHostPort(address) // Loading the config checked the address.
	listener, err := net.Listen("tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return []result{{
			grade:   Fail,
			subject: address, text: "is taken by another program",
			fix: `stop what "ss -ltnp sport = :` + port + `" shows, or set listen to another port`,
		}}
	case errors.Is(err, syscall.EACCES):
		return []result{{
			grade:   Warn,
			subject: "Port " + port, text: "needs a privilege",
			fix: "use a port above 1023, or give the unit CAP_NET_BIND_SERVICE in CapabilityBoundingSet and AmbientCapabilities",
		}}
	case err != nil:
		return []result{{
			grade:   Fail,
			subject: address, text: "cannot be used: " + err.Error(),
			fix: "set listen to an address of this machine, or to :" + port + " for all of them",
		}}
	}
	_ = listener.Close()
	return passed(address, "is free")
}
