package harness

import (
	"net"
	"testing"
)

// FreeAddress returns a loopback address for a program that cannot choose its own port.
func FreeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
