// Package control is how commands on the box call the daemon's admin API.
package control

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// socketName is the admin API's socket in the state directory. Whoever can open
// it could also rewrite the store, so it takes no token.
const socketName = "admin.sock"

// Listen opens the socket. The caller must hold the state directory's lock.
func Listen(stateDir string) (net.Listener, error) {
	private := filepath.Join(stateDir, "control")
	if err := os.RemoveAll(private); err != nil {
		return nil, err
	}
	if err := os.Mkdir(private, 0o700); err != nil {
		return nil, err
	}
	return withSocketAddress(stateDir, func(address *net.UnixAddr) (net.Listener, error) {
		listener, err := net.ListenUnix("unix", address)
		if err == nil {
			listener.SetUnlinkOnClose(false) // The address is valid only during this call.
		}
		return listener, err
	})
}

// withSocketAddress calls use with the socket's address. The address goes through
// the open directory, since a socket's path can have only 108 bytes.
func withSocketAddress[T any](stateDir string, use func(*net.UnixAddr) (T, error)) (result T, err error) {
	dir, err := os.Open(filepath.Join(stateDir, "control"))
	if err != nil {
		return result, err
	}
	defer dir.Close()
	return use(&net.UnixAddr{Net: "unix", Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), socketName)})
}
