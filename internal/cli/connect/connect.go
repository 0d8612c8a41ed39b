// Package connect writes the set-up that points a coding agent, an editor or an SDK at Launchpad.
package connect

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"launchpad/internal/cli/connect/settings"
)

// agentTimeout is how long an agent waits through a queue, a load or a prefill.
const agentTimeout = 30 * time.Minute

// Endpoint is what an agent needs to know.
type Endpoint struct {
	// URL has no path, as in http://127.0.0.1:8400.
	URL   string
	Key   string
	Model string
	// ContextTokens is the model's window, or 0 if that is not known.
	ContextTokens int64
	// CAFile is "" if the system's CAs vouch for the daemon.
	CAFile string
	// Pinned makes Claude Code ask for Model. Otherwise it keeps its own names,
	// so that the tier map applies, and Model is the one that its default reaches.
	Pinned  bool
	Helpers Helpers
	// Offer is nil unless the daemon has been asked with this key.
	Offer *Offer
}

func (e Endpoint) atAnthropic() bool { return e.Offer != nil && e.Offer.Chosen.AtAnthropic }

// outputTokens is the most that one answer may take of the window.
func (e Endpoint) outputTokens() int64 { return min(e.ContextTokens/4, 32_000) }

// compactAt is the prompt length at which an agent should compact. It leaves room for the request for a summary, and for the summary.
func (e Endpoint) compactAt() int64 { return e.ContextTokens * 3 / 4 }

// ifWindowKnown returns a value that follows from the window. If that is not known it returns nil, which removes the setting.
func (e Endpoint) ifWindowKnown(value any) any {
	if e.ContextTokens == 0 {
		return nil
	}
	return value
}

// Tool is a program that can use Launchpad.
type Tool struct {
	Name, Title string

	// text is the set-up to print. If it is nil, that is a settings file with only the edits in it.
	text func(Endpoint) string
	// advice, if set, is what the person must know of this tool alone.
	advice func(Endpoint) []string
	// anyWindow says that the tool is not told a window, and needs no large one.
	anyWindow bool

	// edits is nil for a tool that has no settings file.
	format settings.Format
	edits  func(Endpoint) []settings.Edit
	// The settings are in the first of files that exists, or else in the last. Those are
	// in the directory that dirVariable names, which defaults to dir in the home directory.
	dirVariable, dir string
	files            []string
	// caVariable names the CA, for a tool whose settings cannot.
	caVariable string
	// refusesAddressConstraints says that the tool needs AdaptCA to reach the daemon by an IP address.
	refusesAddressConstraints bool
}

// Tools are those that we know.
var Tools = []*Tool{claude, codex, opencode, continueDev, cline, zed, claudeDesktop, openWebUI, openAISDK, anthropicSDK}

// Text is the set-up to print.
func (t *Tool) Text(e Endpoint) string {
	if t.text != nil {
		return t.text(e)
	}
	text, _ := t.format.Apply(nil, t.edits(e)) // Apply refuses only existing content, and there is none.
	return string(text)
}

// Advice is what the person must know beside the settings, a line each.
func (t *Tool) Advice(e Endpoint) (lines []string) {
	switch {
	case t.anyWindow:
	case e.ContextTokens == 0:
		lines = append(lines, "The window of the model is not known until it has loaded. Set up again then.")
	case e.ContextTokens >= smallestAgentWindow:
		lines = append(lines, fmt.Sprintf("The model has a window of %d tokens.", e.ContextTokens))
	case t == claude:
		lines = append(lines, fmt.Sprintf("The model has a window of only %d tokens, so start Claude Code with: claude --bare", e.ContextTokens))
	default:
		lines = append(lines, fmt.Sprintf("The model has a window of only %d tokens. %s needs most of that, or more, for its own prompt.", e.ContextTokens, t.Title))
	}
	auto := claudeAutoMode(e)
	if t == claude && auto.value == "" && e.ContextTokens >= smallestAgentWindow && !e.atAnthropic() {
		lines = append(lines, "That is too small for the check that "+auto.name+"=0 runs, so auto mode will ask you instead.")
	}
	if t.advice != nil {
		lines = append(lines, t.advice(e)...)
	}
	if e.CAFile != "" && t.caVariable != "" {
		lines = append(lines, t.Title+" takes the CA from its environment. Add this to your shell profile:", export(t.caVariable, e.CAFile))
	}
	return lines
}

// Snippet is one tool's set-up, with its instructions as comments.
type Snippet struct {
	Tool  string `json:"tool"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Snippets returns the set-up of every tool that we know.
func Snippets(e Endpoint) (snippets []Snippet) {
	for _, t := range Tools {
		snippets = append(snippets, Snippet{t.Name, t.Title, t.snippet(e)})
	}
	return snippets
}

// Claude returns the shell lines that set Claude Code up.
func Claude(e Endpoint) string { return claude.snippet(e) }

func (t *Tool) snippet(e Endpoint) string {
	var notes []string
	mark := "# "
	if t.text == nil {
		notes = append(notes, "Add this to ~/"+t.dir+"/"+t.files[len(t.files)-1])
		mark = t.format.Comment
	}
	notes = append(notes, t.Advice(e)...)
	if t.needsOwnAnchor(e) {
		notes = append(notes, "To reach an IP address, "+t.Title+" needs its own copy of the CA. Run: launchpad connect "+t.Name)
	}
	if filepath.IsAbs(e.CAFile) {
		notes = append(notes, "On another machine or account, name a copy of the CA file.")
	}
	return mark + strings.ReplaceAll(strings.Join(notes, "\n"), "\n", "\n"+mark) + "\n" + t.Text(e)
}
