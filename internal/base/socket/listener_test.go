package socket

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"
)

func TestAPeerThatNeverReadsIsDropped(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	peer, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer peer.Close()
	conn, err := Listener{Listener: listener, StallLimit: 500 * time.Millisecond}.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()

	err = conn.SetWriteDeadline(time.Now().Add(time.Minute))
	for data := make([]byte, 1<<20); err == nil; {
		_, err = conn.Write(data)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the connection was kept for a minute")
	}
}
