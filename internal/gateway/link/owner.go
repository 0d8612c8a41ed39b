package link

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"launchpad/internal/base/socket"
)

// ErrNoOwner fails the calls of a draining daemon that no owner has connected to for too long.
var ErrNoOwner = errors.New("no daemon has the store")

// Owner is a draining daemon's link to the owner of the store. It is safe for concurrent use.
type Owner struct {
	listener *net.UnixListener
	path     string
	options  Options

	mu sync.Mutex
	// conn is nil while no owner is connected.
	conn    net.Conn
	pending map[uint64]*pendingCall
	calls   uint64
	closed  bool
}

// Options say how a draining daemon behaves.
type Options struct {
	// State returns what each owner is told first.
	State func() any
	// Patience is how long the daemon waits for the next owner, once one has gone.
	Patience time.Duration
	// Stop is called when the owner is stopping, or when none has come in time.
	Stop func()
}

type pendingCall struct {
	call
	onResult func(json.RawMessage) error
	done     chan error
}

// Listen opens a draining daemon's socket.
func Listen(stateDir string, options Options) (*Owner, error) {
	dir := socketDir(stateDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, fmt.Sprintf("%d-%s.sock", os.Getpid(), rand.Text()[:8]))
	listener, err := socket.ListenAt(path)
	if err != nil {
		return nil, err
	}
	o := &Owner{listener: listener, path: path, options: options, pending: map[uint64]*pendingCall{}}
	go o.acceptOwners()
	return o, nil
}

// acceptOwners serves one owner at a time.
func (o *Owner) acceptOwners() {
	for {
		conn, err := o.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case errors.Is(err, os.ErrDeadlineExceeded):
			o.Close()
			o.options.Stop()
			return
		case err != nil:
			time.Sleep(100 * time.Millisecond) // A shortage of descriptors may pass.
			continue
		}
		o.attach(conn)
		o.readReplies(conn)
		conn.Close()
		o.mu.Lock()
		o.conn = nil
		o.mu.Unlock()
		_ = o.listener.SetDeadline(time.Now().Add(o.options.Patience)) // It fails only after Close.
	}
}

// attach sends a new owner the state, and the calls that have had no answer.
func (o *Owner) attach(conn net.Conn) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.conn = conn
	send(conn, o.options.State())
	for _, number := range slices.Sorted(maps.Keys(o.pending)) {
		send(conn, o.pending[number].call)
	}
}

// send closes a connection that cannot be written, so that its reader ends.
func send(conn net.Conn, message any) {
	if err := json.NewEncoder(conn).Encode(message); err != nil {
		conn.Close()
	}
}

func (o *Owner) readReplies(conn net.Conn) {
	for decoder := json.NewDecoder(conn); ; {
		var r reply
		if decoder.Decode(&r) != nil {
			return
		}
		if r.Stop {
			o.options.Stop()
			continue
		}
		o.mu.Lock()
		pending := o.pending[r.Number]
		delete(o.pending, r.Number)
		o.mu.Unlock()
		switch {
		case pending == nil:
		case r.Error != "":
			pending.done <- errors.New(r.Error)
		default:
			pending.done <- pending.onResult(r.Result)
		}
	}
}

// Call asks the owner to do something, and waits until one has. It calls onResult before the
// next owner is told the state, so that the state has the result of every call that will not be made again.
func Call[Result any](o *Owner, operation string, argument any, onResult func(Result)) error {
	encoded, err := json.Marshal(argument)
	if err != nil {
		return err
	}
	pending := &pendingCall{call: call{Operation: operation, Argument: encoded}, done: make(chan error, 1)}
	pending.onResult = func(data json.RawMessage) error {
		var result Result
		if err := json.Unmarshal(data, &result); err != nil {
			return err
		}
		onResult(result)
		return nil
	}
	if err := o.begin(pending); err != nil {
		return err
	}
	return <-pending.done
}

// Tell is Call for an operation that has no result.
func Tell(o *Owner, operation string, argument any) error {
	return Call(o, operation, argument, func(any) {})
}

func (o *Owner) begin(pending *pendingCall) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return ErrNoOwner
	}
	o.calls++
	pending.Number = o.calls
	o.pending[pending.Number] = pending
	if o.conn != nil {
		send(o.conn, pending.call)
	}
	return nil
}

// Close ends the link. Calls then fail with ErrNoOwner.
func (o *Owner) Close() {
	_ = os.Remove(o.path)
	o.listener.Close()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	if o.conn != nil {
		o.conn.Close()
	}
	for _, pending := range o.pending {
		pending.done <- ErrNoOwner
	}
	clear(o.pending)
}
