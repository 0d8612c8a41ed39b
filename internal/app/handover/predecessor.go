package handover

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
)

var errGone = errors.New("the daemon that was handing over has gone")

// Predecessor is the old daemon, as the new process sees it.
type Predecessor struct {
	Offer
	// Listeners are the inherited sockets, by name.
	Listeners map[string]net.Listener

	conn    net.Conn
	decoder *json.Decoder
}

// Inherit takes what the old daemon passed on. It returns nil if this process was started in the ordinary way.
func Inherit() (*Predecessor, error) {
	if os.Getenv(variable) == "" {
		return nil, nil
	}
	if err := os.Unsetenv(variable); err != nil {
		return nil, err
	}
	conn, err := adopt(firstDescriptor, net.FileConn)
	if err != nil {
		return nil, err
	}
	p := &Predecessor{conn: conn, decoder: json.NewDecoder(conn), Listeners: map[string]net.Listener{}}
	var first message
	if err := p.decoder.Decode(&first); err != nil || first.Offer == nil {
		return nil, errGone
	}
	p.Offer = *first.Offer
	for i, name := range p.Offer.Listeners {
		p.Listeners[name], err = adopt(firstDescriptor+1+i, net.FileListener)
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

// adopt closes an inherited descriptor once open has a copy, so that no engine inherits it in turn.
func adopt[T any](descriptor int, open func(*os.File) (T, error)) (T, error) {
	file := os.NewFile(uintptr(descriptor), "inherited")
	defer file.Close()
	opened, err := open(file)
	if err != nil {
		return opened, fmt.Errorf("take over descriptor %d: %w", descriptor, err)
	}
	return opened, nil
}

func (p *Predecessor) exchange(said message) (heard message, err error) {
	if json.NewEncoder(p.conn).Encode(said) != nil || p.decoder.Decode(&heard) != nil {
		return heard, errGone
	}
	return heard, nil
}

// AwaitRelease says Hello, and waits until the store and the engines can be opened. It calls rehearse if it is asked to.
func (p *Predecessor) AwaitRelease(hello Hello, rehearse func(dir string) error) (Release, error) {
	heard, err := p.exchange(message{Hello: &hello})
	if err == nil && heard.Rehearse != "" {
		if err := rehearse(heard.Rehearse); err != nil {
			return Release{}, err
		}
		heard, err = p.exchange(message{})
	}
	if err != nil || heard.Release == nil {
		return Release{}, errGone
	}
	return *heard.Release, nil
}

// AwaitCommit says that this process is ready, and waits until it is to serve.
func (p *Predecessor) AwaitCommit() error {
	defer p.conn.Close()
	_, err := p.exchange(message{})
	return err
}

// Fail tells the old daemon why this process gives up. It does nothing on nil, or after AwaitCommit.
func (p *Predecessor) Fail(cause error) {
	if p != nil && cause != nil {
		_ = json.NewEncoder(p.conn).Encode(message{Failure: cause.Error()})
	}
}
