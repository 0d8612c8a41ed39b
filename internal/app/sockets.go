package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"launchpad/internal/app/config"
	"launchpad/internal/base/socket"
	"launchpad/internal/cli/control"
	"launchpad/internal/gateway/httpapi"
	"launchpad/web/api"
)

// These name the listening sockets, in a handover too.
const (
	publicSocket = "public"
	// controlSocket takes the commands that are run on the box.
	controlSocket = "control"
	// forwardedSocket takes the public requests that reach a daemon after it has handed over.
	forwardedSocket = "forwarded"
)

func (a *App) forwardedPath() string {
	return filepath.Join(filepath.Dir(control.SocketPath(a.config.StateDir)), "forwarded.sock")
}

func (a *App) openSockets() error {
	a.sockets = map[string]net.Listener{}
	a.onClose(a.closeServer)
	if err := a.bindPublic(net.ListenConfig{}); err != nil {
		return err
	}
	commands, err := control.Listen(a.config.StateDir)
	if err != nil {
		return fmt.Errorf("open the command socket: %w", err)
	}
	a.sockets[controlSocket] = commands
	forwarded, err := socket.ListenAt(a.forwardedPath())
	if err != nil {
		return fmt.Errorf("open the socket for forwarded requests: %w", err)
	}
	a.sockets[forwardedSocket] = forwarded
	return nil
}

func (a *App) bindPublic(how net.ListenConfig) error {
	listener, err := how.Listen(context.Background(), "tcp", a.config.Listen)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("listen: %s: address already in use; stop what has that port, or set another in %s", a.config.Listen, config.Origin(a.config.Path, "listen"))
	}
	if err == nil {
		a.sockets[publicSocket] = listener
	}
	return err
}

// inheritSockets takes the old daemon's sockets, and binds a new public one if the config asks for another address.
func (a *App) inheritSockets() error {
	predecessor := a.takeover.predecessor
	a.sockets = predecessor.Listeners
	a.onClose(a.closeServer)
	if predecessor.Listen == a.config.Listen {
		return nil
	}
	// The two addresses may overlap, as 127.0.0.1:8080 and :8080 do. Both sockets must then allow that, for the moment.
	old := a.sockets[publicSocket]
	defer old.Close()
	defer sharePort(old, false)
	sharePort(old, true)
	allowOverlap := func(_, _ string, raw syscall.RawConn) error { return setReusePort(raw, true) }
	if err := a.bindPublic(net.ListenConfig{Control: allowOverlap}); err != nil {
		return err
	}
	sharePort(a.sockets[publicSocket], false)
	return nil
}

// sharePort can fail only for a socket that is closed.
func sharePort(listener net.Listener, shared bool) {
	if raw, err := listener.(syscall.Conn).SyscallConn(); err == nil {
		_ = setReusePort(raw, shared)
	}
}

func setReusePort(raw syscall.RawConn, on bool) error {
	value := 0
	if on {
		value = 1
	}
	return raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, value) })
}

// serve answers on every socket, until that is closed.
func (a *App) serve() {
	for _, listener := range []net.Listener{a.listener, a.sockets[controlSocket], a.sockets[forwardedSocket]} {
		go func() {
			if err := a.server.Serve(listener); !errors.Is(err, net.ErrClosed) {
				a.failed <- err
			}
		}()
	}
}

func (a *App) baseContext(listener net.Listener) context.Context {
	if listener == a.sockets[controlSocket] {
		return httpapi.WithSource(api.Trust(a.requests), httpapi.Source{ForwardTo: control.SocketPath(a.config.StateDir)})
	}
	return httpapi.WithSource(a.requests, httpapi.Source{ForwardTo: a.forwardedPath(), Forwarded: listener == a.sockets[forwardedSocket]})
}

// closeListeners takes no more connections. Those that are open stay so.
func (a *App) closeListeners() {
	for _, listener := range a.sockets {
		listener.Close()
	}
}

// closeServer gives the last answers a moment to be sent.
func (a *App) closeServer() error {
	a.closeListeners()
	if a.server != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		_ = a.server.Shutdown(ctx) // What is left after that is closed all the same.
		_ = a.server.Close()
	}
	return nil
}
