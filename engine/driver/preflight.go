package driver

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os/exec"
	"time"

	"launchpad/engine/failure"
	"launchpad/engine/spec"
)

// Preflight says what is missing for a valid Spec to start: its program, its
// weights if they are local, or an attached server. It starts and fetches nothing.
func Preflight(ctx context.Context, stateDir string, s spec.Spec) error {
	d := Named(s.Engine)
	if d.External {
		return checkReachable(ctx, s.URL)
	}
	if d.Package == nil {
		_, err := exec.LookPath(s.Command[0])
		return failure.Wrap(failure.MissingProgram, err)
	}
	if _, err := d.FindProgram(stateDir, s); err != nil {
		return err
	}
	return Weights(stateDir, s).CheckPath()
}

func checkReachable(ctx context.Context, rawURL string) error {
	address, err := url.Parse(spec.BaseURL(rawURL))
	if err != nil {
		return err
	}
	dialer := net.Dialer{Timeout: 3 * time.Second}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), address.Scheme)))
	if err != nil {
		return err
	}
	return conn.Close()
}
