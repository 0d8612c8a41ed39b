package socket

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// ListenAt listens on a Unix socket whose path may be of any length. Closing it leaves the file.
func ListenAt(path string) (*net.UnixListener, error) {
	return withAddress(path, func(address *net.UnixAddr) (*net.UnixListener, error) {
		listener, err := net.ListenUnix("unix", address)
		if err == nil {
			listener.SetUnlinkOnClose(false) // The address is valid only during this call.
		}
		return listener, err
	})
}

// DialAt connects to a Unix socket whose path may be of any length.
func DialAt(path string) (net.Conn, error) {
	return withAddress(path, func(address *net.UnixAddr) (net.Conn, error) {
		conn, err := net.DialUnix("unix", nil, address)
		if err != nil {
			return nil, err
		}
		return conn, nil
	})
}

// withAddress calls use with a socket's address. The address goes through
// the open directory, since a socket's path can have only 108 bytes.
func withAddress[T any](path string, use func(*net.UnixAddr) (T, error)) (result T, err error) {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return result, err
	}
	defer dir.Close()
	return use(&net.UnixAddr{Net: "unix", Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path))})
}
