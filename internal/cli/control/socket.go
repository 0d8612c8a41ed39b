// Package control is how commands on the box call the daemon's admin API.
package control

import (
	"net"
	"os"
	"path/filepath"

	"launchpad/internal/base/socket"
)

// SocketPath is the admin API's socket in the state directory. Whoever can open
// it could also rewrite the store, so it takes no token.
func SocketPath(stateDir string) string { return filepath.Join(stateDir, "control", "admin.sock") }

// Listen opens the socket, in a folder that only we can enter. The caller must hold the state directory's lock.
func Listen(stateDir string) (net.Listener, error) {
	private := filepath.Dir(SocketPath(stateDir))
	if err := os.RemoveAll(private); err != nil {
		return nil, err
	}
	if err := os.Mkdir(private, 0o700); err != nil {
		return nil, err
	}
	return socket.ListenAt(SocketPath(stateDir))
}
