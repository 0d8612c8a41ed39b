package app

import (
	"net"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheStartTimeoutIsExtendedUntilTheStartEnds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "n")
	socket, err := net.ListenPacket("unixgram", path)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	t.Setenv("NOTIFY_SOCKET", path)
	synctest.Test(t, func(*testing.T) {
		stop := extendStartTimeout()
		time.Sleep(3*startExtensionEvery + time.Second)
		stop()
		time.Sleep(time.Hour)
		notify("READY=1")
	})
	const extension = "EXTEND_TIMEOUT_USEC=60000000"
	for i, want := range []string{extension, extension, extension, extension, "READY=1"} {
		message := make([]byte, 256)
		length, _, err := socket.ReadFrom(message)
		if err != nil || string(message[:length]) != want {
			t.Fatalf("message %d is %q, not %q: %v", i, message[:length], want, err)
		}
	}
}
