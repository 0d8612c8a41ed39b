package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"launchpad/internal/app/certs"
	"launchpad/internal/cli/connect"
)

const keyVariable = "LAUNCHPAD_KEY"

// connection holds the flags of connect.
type connection struct {
	connect.Endpoint
	config, file string
	write        bool
}

func newConnect() *cobra.Command {
	var c connection
	var names []string
	cmd := &cobra.Command{
		Use: "connect", Short: "Point a coding agent, an editor or an SDK at Launchpad", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("name the tool: " + strings.Join(names, ", ")) },
		Example: `  launchpad connect claude --url https://gpu-box:8400 --ca launchpad-ca.crt --write
  eval "$(launchpad connect claude)"`,
	}
	flags := cmd.PersistentFlags()
	flags.StringVar(&c.URL, "url", "", "the daemon's `URL` (default $"+urlVariable+", else the daemon on this machine)")
	flags.StringVar(&c.Key, "key", "", "a client `KEY` (default $"+keyVariable+", else it is asked for)")
	flags.StringVar(&c.CAFile, "ca", "", "trust the CA in `FILE`, which the console offers for download")
	flags.StringVar(&c.Model, "model", "", "use the model `NAME` (default the administrator's choice)")
	flags.Int64Var(&c.ContextTokens, "context-tokens", 0, "the model's window (default what the daemon reports)")
	flags.BoolVar(&c.write, "write", false, "merge the set-up into the agent's settings file, and keep a backup")
	flags.StringVar(&c.file, "file", "", "like --write, into `FILE`")
	flags.StringVar(&c.config, "config", "", "on the box, the daemon's config `FILE`, to find its address and CA")
	for _, tool := range connect.Tools {
		names = append(names, tool.Name)
		cmd.AddCommand(&cobra.Command{
			Use: tool.Name, Short: "Give the set-up for " + tool.Title, Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd, tool) },
		})
	}
	return cmd
}

// run prints the set-up alone to standard output, so that it can be evaluated or saved.
func (c *connection) run(cmd *cobra.Command, tool *connect.Tool) error {
	if (c.write || c.file != "") && !tool.HasFile() {
		return fmt.Errorf("%s has no settings file to write; leave out --write and --file, and its set-up is printed", tool.Title)
	}
	endpoint, err := c.discover(cmd, tool)
	if err != nil {
		return err
	}
	endpoint.CAFile, err = tool.AdaptCA(endpoint)
	if err != nil {
		return err
	}
	if c.write || c.file != "" {
		err = c.save(cmd.OutOrStdout(), tool, endpoint)
	} else {
		_, err = fmt.Fprint(cmd.OutOrStdout(), tool.Text(endpoint))
	}
	if err != nil {
		return err
	}
	for _, line := range tool.Advice(endpoint) {
		cmd.PrintErrln(line)
	}
	return nil
}

// discover fills in what the flags leave out, from the environment, this machine's daemon and the daemon's answers.
func (c *connection) discover(cmd *cobra.Command, tool *connect.Tool) (connect.Endpoint, error) {
	typed := c.Endpoint
	typed.URL = (&remote{url: c.URL, config: c.config}).address()
	if typed.URL == "" {
		local, err := localURL(c.config)
		if err != nil {
			return typed, fmt.Errorf("give the daemon's address with --url (%w)", err)
		}
		typed.URL = local
	}
	typed.Key = cmp.Or(typed.Key, os.Getenv(keyVariable))
	if typed.Key == "" {
		typed.Key = askKey(cmd)
	}
	if typed.Key == "" {
		return typed, errors.New("give a client key with --key, in " + keyVariable + " or on standard input")
	}
	found, err := tool.Discover(cmd.Context(), typed)
	if errors.Is(err, connect.ErrUntrusted) && typed.CAFile == "" {
		typed.CAFile = localCA(c.config)
		if typed.CAFile != "" {
			found, err = tool.Discover(cmd.Context(), typed)
		}
	}
	if errors.Is(err, connect.ErrUntrusted) {
		err = fmt.Errorf("%w; download the CA from the console, and name it with --ca", err)
	}
	return found, err
}

func (c *connection) save(out io.Writer, tool *connect.Tool, endpoint connect.Endpoint) (err error) {
	path := c.file
	if path == "" {
		path, err = tool.File()
		if err != nil {
			return err
		}
	}
	backup, err := tool.Write(path, endpoint)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s now points %s at %s on %s.\n", path, tool.Title, endpoint.Model, endpoint.URL)
	if backup != "" {
		fmt.Fprintf(out, "What it held before is in %s.\n", backup)
	}
	advice, err := tool.WritePrices(path, endpoint)
	for _, line := range advice {
		fmt.Fprintln(out, line)
	}
	return err
}

// localURL returns the address of the daemon on this machine.
func localURL(configFile string) (string, error) {
	cfg, err := loadConfig(configFile)
	if err != nil {
		return "", err
	}
	host, port, _ := net.SplitHostPort(cfg.Listen) // Loading the config checked the address.
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	scheme := "http://"
	if cfg.UsesTLS() {
		scheme = "https://"
	}
	return cmp.Or(cfg.PublicURL, scheme+net.JoinHostPort(host, port)), nil
}

// localCA returns the CA of the daemon on this machine, or "" if this user can see none.
func localCA(configFile string) string {
	cfg, err := loadConfig(configFile)
	if err != nil {
		return ""
	}
	path := filepath.Join(cfg.StateDir, certs.CertFile)
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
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
