// Package developer has the commands that run on a developer's own machine: login,
// logout, connect and usage. It builds for macOS and Windows, so it imports nothing of the daemon's.
package developer

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"launchpad/internal/cli/connect"
)

// The environment variables that stand in for --url and --key.
const (
	URLVariable = "LAUNCHPAD_URL"
	KeyVariable = "LAUNCHPAD_KEY"
)

// LocalDaemon finds the daemon on this machine from its config file, which may be "" for the usual one.
// caFile is "" if this user can see no CA of the daemon's.
type LocalDaemon func(configFile string) (url, caFile string, err error)

// Target holds the flags that say which daemon to call, and with which key.
type Target struct {
	connect.Endpoint
	ConfigFile string
	// Local is nil in a build that has no daemon.
	Local LocalDaemon
}

func (t *Target) addressFlags(flags *pflag.FlagSet) {
	flags.StringVar(&t.URL, "url", "", "the daemon's `URL` (default $"+URLVariable+", else that of your last sign-in)")
	flags.StringVar(&t.CAFile, "ca", "", "trust the CA in `FILE`, which the console offers for download")
	if t.Local != nil {
		flags.StringVar(&t.ConfigFile, "config", "", "on the box, the daemon's config `FILE`, to find its address and CA")
	}
}

func (t *Target) keyFlag(flags *pflag.FlagSet) {
	flags.StringVar(&t.Key, "key", "", "a client `KEY` (default $"+KeyVariable+", else your sign-in, else it is asked for)")
}

// locate fills in the address and the CA from the environment, the last sign-in and this machine's daemon, in that order.
func (t *Target) locate(login connect.Login) (connect.Endpoint, error) {
	e := t.Endpoint
	if t.ConfigFile == "" {
		e.URL = cmp.Or(e.URL, strings.TrimSpace(os.Getenv(URLVariable)), login.URL)
	}
	if e.URL == "" && t.Local != nil {
		var err error
		e.URL, _, err = t.Local(t.ConfigFile)
		if err != nil {
			return e, fmt.Errorf("give the daemon's address with --url (%w)", err)
		}
	}
	if e.URL == "" {
		return e, errors.New("give the daemon's address with --url")
	}
	if login.IsAt(e.URL) {
		e.CAFile = cmp.Or(e.CAFile, login.CAFile)
	}
	return e, nil
}

// resolve is locate with a key. The sign-in's key is never sent to any daemon but its own.
func (t *Target) resolve(cmd *cobra.Command) (connect.Endpoint, error) {
	key := cmp.Or(t.Key, os.Getenv(KeyVariable))
	login, err := connect.SavedLogin()
	if err != nil && key == "" {
		return connect.Endpoint{}, err
	}
	e, err := t.locate(login)
	if err != nil {
		return e, err
	}
	if key == "" && login.Key != "" && login.IsAt(e.URL) {
		if time.Now().After(login.Expires) {
			return e, errors.New("your sign-in has ended; run launchpad login")
		}
		key = login.Key
	}
	if key == "" {
		key = askKey(cmd)
	}
	if key == "" {
		return e, errors.New("run launchpad login, or give a client key with --key, in " + KeyVariable + " or on standard input")
	}
	e.Key = key
	return e, nil
}

// trusting makes a call, and makes it again with the CA of this machine's daemon if the system's do not do.
func (t *Target) trusting(e connect.Endpoint, call func(connect.Endpoint) error) error {
	err := call(e)
	if errors.Is(err, connect.ErrUntrusted) && e.CAFile == "" && t.Local != nil {
		_, e.CAFile, _ = t.Local(t.ConfigFile) // With no daemon here, there is no CA to try.
		if e.CAFile != "" {
			err = call(e)
		}
	}
	if errors.Is(err, connect.ErrUntrusted) {
		return fmt.Errorf("%w; download the CA from the console, and name it with --ca", err)
	}
	return err
}

// askKey reads a line, which a terminal does not show. It returns "" if there is none.
func askKey(cmd *cobra.Command) string {
	if stdin := int(os.Stdin.Fd()); term.IsTerminal(stdin) {
		cmd.PrintErr("Client key: ")
		key, _ := term.ReadPassword(stdin)
		cmd.PrintErrln()
		return string(key)
	}
	lines := bufio.NewScanner(cmd.InOrStdin())
	lines.Scan()
	return lines.Text()
}
