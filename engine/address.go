package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The placeholders of a command.
const (
	portWord   = "{port}"
	socketWord = "{socket}"
	keyWord    = "{api_key}"
	idWord     = "{id}"
	gpusWord   = "{gpus}"
)

const (
	loopback = "127.0.0.1"
	// maxSocketPath is what fits in sockaddr_un.
	maxSocketPath = 107
	// Ports come from below Linux's ephemeral range, where no outgoing
	// connection can take one while the engine loads.
	firstPort, lastPort = 20000, 32767
)

// An address is where an engine is told to listen and to compute, and the key it is to demand.
type address struct {
	url, port, socket, key string
	id                     string // of this start
	claim                  *claim
	free                   map[string]uint64 // on each GPU, just before the start
}

// address chooses a place that nothing else listens on.
func (r *run) address(ctx context.Context, spec Spec) (at address, err error) {
	at.id, at.key = strings.ToLower(r.ID), rand.Text()
	if spec.Engine == Command {
		at.key = cmp.Or(spec.APIKey, at.key)
	}
	switch {
	case spec.URL != "":
		at.url = spec.URL
		e := newEndpoint(at.url, "", "")
		defer e.transport.CloseIdleConnections()
		if _, refused := errors.AsType[*net.OpError](e.health(ctx)); !refused {
			err = fmt.Errorf("another server already listens at %s", e.base)
		}
	case drivers[spec.Engine].socket || spec.mentions(socketWord):
		at.url = "http://localhost"
		at.socket, err = r.socketPath()
	default:
		at.port, err = freePort(ctx)
		at.url = "http://" + net.JoinHostPort(loopback, at.port)
	}
	return at, err
}

// socketPath is a fresh path in a directory that only we can enter.
func (r *run) socketPath() (string, error) {
	r.SocketDir = r.path + ".d"
	const name = "http.sock"
	if len(filepath.Join(r.SocketDir, name)) > maxSocketPath {
		r.SocketDir = "/tmp/launchpad-" + r.ID
	}
	return filepath.Join(r.SocketDir, name), os.Mkdir(r.SocketDir, 0o700)
}

func freePort(ctx context.Context) (port string, err error) {
	for range 100 {
		port = strconv.Itoa(firstPort + mathrand.IntN(lastPort-firstPort+1))
		var l net.Listener
		if l, err = new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(loopback, port)); err == nil {
			return port, l.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}
