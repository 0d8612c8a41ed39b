package developer

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"launchpad/internal/cli/connect"
)

// signIn holds the flags of login.
type signIn struct {
	Target
	noBrowser, printKey bool
}

// NewLogin returns the command that signs in through the browser, and then sets agents up.
func NewLogin(local LocalDaemon) *cobra.Command {
	s := signIn{Target: Target{Local: local}}
	cmd := &cobra.Command{
		Use:   "login [AGENT...]",
		Short: "Sign in with your company account, and point your coding agents at Launchpad",
		Long: "Sign in with your company account, and write the set-up of each AGENT, as launchpad connect AGENT --write does.\n" +
			"With none named, it sets up Codex and OpenCode if they are installed. Claude Code has its own /login.",
		Example: `  launchpad login --url https://gpu-box:8400
  OPENAI_API_KEY=$(launchpad login --print-key) ./script`,
		RunE: s.run,
	}
	flags := cmd.Flags()
	s.addressFlags(flags)
	flags.BoolVar(&s.noBrowser, "no-browser", false, "print the page to open, and do not open it")
	flags.BoolVar(&s.printKey, "print-key", false, "print your sign-in's key for a script, and sign in only if you have none")
	return cmd
}

func (s *signIn) run(cmd *cobra.Command, agents []string) error {
	if s.printKey && len(agents) > 0 {
		return errors.New("--print-key sets no agent up; leave out one or the other")
	}
	tools, err := chooseTools(agents)
	if err != nil {
		return err
	}
	login, _ := connect.SavedLogin() // One that cannot be read is replaced.
	endpoint, err := s.locate(login)
	if err != nil {
		return err
	}
	if !s.printKey || !login.IsAt(endpoint.URL) || time.Now().After(login.Expires) {
		login, err = s.approve(cmd, endpoint)
		if err != nil {
			return err
		}
	}
	if s.printKey {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), login.Key)
		return err
	}
	if len(tools) == 0 {
		cmd.PrintErrln("To set an agent up, run: launchpad connect claude|codex|opencode --write")
	}
	var failures []error
	for _, tool := range tools {
		c := connection{Target: Target{Endpoint: login.Endpoint()}, write: true}
		if err := c.run(cmd, tool); err != nil {
			failures = append(failures, fmt.Errorf("set %s up: %w", tool.Title, err))
		}
	}
	return errors.Join(failures...)
}

// approve has the person approve this machine in their browser, and saves the sign-in.
func (s *signIn) approve(cmd *cobra.Command, endpoint connect.Endpoint) (login connect.Login, err error) {
	show := func(code, page string) {
		cmd.PrintErrf("Your code is %s. Approve it at %s\n", code, page)
		// The system would run whatever else a server might name as its page.
		isWebPage := strings.HasPrefix(page, "https://") || strings.HasPrefix(page, "http://")
		if !s.noBrowser && isWebPage {
			browser.Stdout = io.Discard
			browser.Stderr = io.Discard
			go func() { _ = browser.OpenURL(page) }() // A machine may have no browser, and the page is printed.
		}
	}
	err = s.trusting(endpoint, func(e connect.Endpoint) (err error) {
		login, err = connect.SignIn(cmd.Context(), e, show)
		return err
	})
	if err != nil {
		return login, err
	}
	if err := login.Save(); err != nil {
		return login, fmt.Errorf("save your sign-in: %w", err)
	}
	cmd.PrintErrf("Signed in as %s until %s.\n", login.Email, login.Expires.Local().Format(time.DateOnly))
	return login, nil
}

// chooseTools returns the named agents, or else those that are installed and cannot sign in by themselves.
func chooseTools(names []string) (tools []*connect.Tool, err error) {
	if len(names) == 0 {
		names = slices.DeleteFunc([]string{"codex", "opencode"}, func(name string) bool {
			_, err := exec.LookPath(name)
			return err != nil
		})
	}
	for _, name := range names {
		at := slices.IndexFunc(connect.Tools, func(tool *connect.Tool) bool { return strings.EqualFold(tool.Name, name) && tool.HasFile() })
		if at < 0 {
			return nil, fmt.Errorf("%q is not an agent whose settings can be written, such as codex; give an address with --url", name)
		}
		tools = append(tools, connect.Tools[at])
	}
	return tools, nil
}

// NewLogout returns the command that ends this machine's sign-in.
func NewLogout() *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "End the sign-in that launchpad login made", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			login, err := connect.SavedLogin()
			if err != nil {
				return err
			}
			if login.Key == "" {
				cmd.PrintErrln("You are not signed in.")
				return nil
			}
			if err := login.SignOut(); err != nil {
				return err
			}
			cmd.PrintErrf("Signed %s out of %s.\n", login.Email, login.URL)
			return nil
		},
	}
}
