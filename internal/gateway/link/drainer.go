package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"launchpad/internal/base/socket"
)

// stateTimeout is how long a draining daemon has to tell its state.
const stateTimeout = 5 * time.Second

// Drainer is the owner's link to one draining daemon.
type Drainer struct {
	// State is what the daemon had in flight when the owner connected.
	State json.RawMessage

	conn    net.Conn
	decoder *json.Decoder
	writing sync.Mutex
}

// Handler does what a draining daemon asks. Its context ends with the link.
type Handler func(ctx context.Context, operation string, argument json.RawMessage) (result any, err error)

// Connect reaches every daemon that drains in a state directory. With an error, it returns those that it did reach.
func Connect(stateDir string) (drainers []*Drainer, err error) {
	entries, readErr := os.ReadDir(socketDir(stateDir))
	if readErr != nil && !errors.Is(readErr, fs.ErrNotExist) {
		return nil, readErr
	}
	for _, entry := range entries {
		path := filepath.Join(socketDir(stateDir), entry.Name())
		drainer, connectErr := connect(path)
		switch {
		case connectErr == nil:
			drainers = append(drainers, drainer)
		case hasGone(connectErr):
			_ = os.Remove(path)
		default:
			err = errors.Join(err, fmt.Errorf("reach the draining daemon at %s: %w", path, connectErr))
		}
	}
	return drainers, err
}

func hasGone(err error) bool {
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ECONNRESET) ||
		errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func connect(path string) (*Drainer, error) {
	conn, err := socket.DialAt(path)
	if err != nil {
		return nil, err
	}
	d := &Drainer{conn: conn, decoder: json.NewDecoder(conn)}
	err = errors.Join(conn.SetReadDeadline(time.Now().Add(stateTimeout)), d.decoder.Decode(&d.State), conn.SetReadDeadline(time.Time{}))
	if err != nil {
		conn.Close()
		return nil, err
	}
	return d, nil
}

// Serve answers the daemon's calls, several at once. It returns when the link has ended and so
// have they, and reports whether the daemon has gone. If it has not, Close ended the link.
func (d *Drainer) Serve(handle Handler) (gone bool) {
	var handling sync.WaitGroup
	defer handling.Wait()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer d.Close() // This comes first, so that a call that is cancelled gets no answer, and is made again.
	for {
		var c call
		if err := d.decoder.Decode(&c); err != nil {
			return !errors.Is(err, net.ErrClosed)
		}
		handling.Go(func() { d.answer(ctx, c, handle) })
	}
}

func (d *Drainer) answer(ctx context.Context, c call, handle Handler) {
	r := reply{Number: c.Number}
	result, err := handle(ctx, c.Operation, c.Argument)
	if err == nil {
		r.Result, err = json.Marshal(result)
	}
	if err != nil {
		r.Error = err.Error()
	}
	d.send(r)
}

func (d *Drainer) send(r reply) {
	d.writing.Lock()
	defer d.writing.Unlock()
	_ = json.NewEncoder(d.conn).Encode(r) // If the daemon has gone, Serve finds that out.
}

// Stop asks the daemon to end its requests now.
func (d *Drainer) Stop() { d.send(reply{Stop: true}) }

// Close ends the link. The daemon then waits for the next owner.
func (d *Drainer) Close() { d.conn.Close() }
