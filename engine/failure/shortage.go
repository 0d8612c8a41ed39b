package failure

import (
	"errors"
	"net"
	"os"
	"syscall"
)

// IsShortage reports whether err says that the daemon itself lacks descriptors,
// memory or ports. Such an error tells nothing about an engine.
func IsShortage(err error) bool {
	if e, ok := errors.AsType[*Error](err); ok && e.Kind == Shortage {
		return true
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return CheckDescriptors() != nil // The resolver does not pass on its cause.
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

// CheckDescriptors fails if the daemon could not open the few files that a start needs.
func CheckDescriptors() error {
	const needed = 8
	for range needed {
		file, err := os.Open(os.DevNull)
		if IsShortage(err) {
			return err
		}
		if err == nil {
			defer file.Close()
		}
	}
	return nil
}
