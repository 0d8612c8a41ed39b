package engine

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os/exec"
	"time"
)

// Preflight says what is missing for a valid Spec to start: its program, its
// weights if they are local, or an attached server. It starts and fetches nothing.
func (s Spec) Preflight(ctx context.Context, stateDir string) error {
	switch s.Engine {
	case Attached:
		address, err := url.Parse(s.URL)
		if err != nil {
			return err
		}
		dialer := net.Dialer{Timeout: 3 * time.Second}
		conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), address.Scheme)))
		if err != nil {
			return err
		}
		return conn.Close()
	case Command:
		_, err := exec.LookPath(s.Command[0])
		return err
	}
	if _, err := findProgram(stateDir, s); err != nil {
		return err
	}
	weights := Weights{StateDir: stateDir, Spec: s}
	if _, remote := weights.ref(); remote {
		return nil
	}
	_, _, err := weights.onDisk()
	return err
}
