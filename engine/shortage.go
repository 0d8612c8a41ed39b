package engine

import (
	"errors"
	"net"
	"os"
	"syscall"
)

// isShortage reports whether err says that the daemon itself lacks descriptors,
// memory or ports. Such an error tells nothing about an engine.
func isShortage(err error) bool {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return checkDescriptors() != nil // The resolver does not pass on its cause.
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	switch errno {
	case syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.ENOBUFS, syscall.EADDRNOTAVAIL, syscall.EADDRINUSE:
		return true
	case syscall.EAGAIN:
		// From fork this is the limit on processes, but from connect it is the engine's full backlog.
		_, fromNetwork := errors.AsType[*net.OpError](err)
		return !fromNetwork
	}
	return false
}

// checkDescriptors fails if the daemon could not open the few files that a start needs.
func checkDescriptors() error {
	const needed = 8
	for range needed {
		file, err := os.Open(os.DevNull)
		if err != nil {
			return err
		}
		defer file.Close()
	}
	return nil
}
