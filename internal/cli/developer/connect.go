package developer

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"launchpad/internal/cli/connect"
)

// connection holds the flags of connect.
type connection struct {
	Target
	file  string
	write bool
}

// NewConnect returns the command that sets an agent up.
func NewConnect(local LocalDaemon) *cobra.Command {
	c := connection{Target: Target{Local: local}}
	var names []string
	cmd := &cobra.Command{
		Use: "connect", Short: "Point a coding agent, an editor or an SDK at Launchpad", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("name the tool: " + strings.Join(names, ", ")) },
		Example: `  launchpad connect claude --url https://gpu-box:8400 --ca launchpad-ca.crt --write
  eval "$(launchpad connect claude)"`,
	}
	flags := cmd.PersistentFlags()
	c.addressFlags(flags)
	c.keyFlag(flags)
	flags.StringVar(&c.Model, "model", "", "use the model `NAME` (default the administrator's choice)")
	flags.Int64Var(&c.ContextTokens, "context-tokens", 0, "the model's window (default what the daemon reports)")
	flags.BoolVar(&c.write, "write", false, "merge the set-up into the agent's settings file, and keep a backup")
	flags.StringVar(&c.file, "file", "", "like --write, into `FILE`")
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
	endpoint, err := c.resolve(cmd)
	if err != nil {
		return err
	}
	err = c.trusting(endpoint, func(typed connect.Endpoint) (err error) {
		endpoint, err = tool.Discover(cmd.Context(), typed)
		return err
	})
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
