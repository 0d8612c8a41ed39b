package process

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
)

const (
	// Loopback is the only address that an engine's port is on.
	Loopback = "127.0.0.1"
	// MaxSocketPath is the longest path that fits in a sockaddr_un.
	MaxSocketPath = 107
	// FirstPort and LastPort bound the engines' ports. They are below Linux's
	// ephemeral range, so no outgoing connection can take one while an engine loads.
	FirstPort = 20000
	LastPort  = 32767
)

// SocketPath returns a new path for a Unix socket, in a directory that only we can enter.
func (r *Run) SocketPath() (string, error) {
	const name = "http.sock"
	dir := r.path + ".d"
	if len(filepath.Join(dir, name)) > MaxSocketPath {
		dir = "/tmp/launchpad-" + r.ID
	}
	r.record.SocketDir = dir
	return filepath.Join(dir, name), os.Mkdir(dir, 0o700)
}

// FreePort returns a loopback port that nothing listens on.
func FreePort(ctx context.Context) (string, error) {
	var lastErr error
	for range 100 {
		port := strconv.Itoa(FirstPort + rand.IntN(LastPort-FirstPort+1))
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(Loopback, port))
		if err == nil {
			return port, listener.Close()
		}
		lastErr = err
	}
	return "", fmt.Errorf("find a free port: %w", lastErr)
}
