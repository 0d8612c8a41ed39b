// Package chattemplate reads a model's chat template, and tells from its text
// what the model takes: tools, levels of effort, and which histories. It does
// not run the template.
package chattemplate

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
)

// maxFileBytes bounds what is read of a file. A tokenizer_config.json that lists many tokens takes a few megabytes.
const maxFileBytes = 32 << 20

// Template is the Jinja source of a chat template, without its comments. It is empty if the model has none.
type Template string

var comments = regexp.MustCompile(`(?s)\{#.*?#\}`)

// New returns the template with this source.
func New(source string) Template { return Template(comments.ReplaceAllString(source, "")) }

// Read returns the template in a model's folder. Of several, it takes the one for requests with tools.
func Read(dir string) Template {
	for _, name := range []string{"additional_chat_templates/tool_use.jinja", "chat_template.jinja"} {
		if template := ReadFile(filepath.Join(dir, name)); template != "" {
			return template
		}
	}
	for _, name := range []string{"chat_template.json", "tokenizer_config.json"} {
		value := gjson.Get(readText(filepath.Join(dir, name)), "chat_template")
		for _, path := range []string{"@this", `#(name=="tool_use").template`, `#(name=="default").template`} {
			if source := value.Get(path).Str; source != "" {
				return New(source)
			}
		}
	}
	return ""
}

// ReadFile returns the template in a file. It is empty if the file cannot be read.
func ReadFile(path string) Template { return New(readText(path)) }

func readText(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFileBytes))
	return string(data)
}

// Has reports whether the template holds every one of the texts.
func (t Template) Has(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(string(t), text) })
}

var toolsVariable = regexp.MustCompile(`\{[%{][^{}]*\b(xml_)?tools\b`)

// TakesTools reports whether the template shows the model a request's tools.
func (t Template) TakesTools() bool { return toolsVariable.MatchString(string(t)) }

var thinkingSwitch = regexp.MustCompile(`\{[%{][^{}]*[^\w.'"](enable_)?thinking\b`)

// SwitchesThinking reports whether a request can turn the model's thinking on and off.
func (t Template) SwitchesThinking() bool { return thinkingSwitch.MatchString(string(t)) }

// Thinks reports whether the model reasons between <think> and </think>. The tags
// alone do not show that, since some templates only strip them from the history.
func (t Template) Thinks() bool {
	answerBegins := strings.LastIndex(string(t), "add_generation_prompt")
	opensThinking := answerBegins >= 0 && t[answerBegins:].Has("<think>")
	return opensThinking || t.Has("<think>") && t.SwitchesThinking()
}

var (
	refusesRepeatedRole = regexp.MustCompile(`(?i)raise_exception\([^)]*alternate`)
	refusesSystemRole   = regexp.MustCompile(`(?i)raise_exception\(\s*['"]system role not supported`)
	checksIDLength      = regexp.MustCompile(`id\s*\|\s*length\s*(!=|<)\s*9\b`)
	readsOnlyFirstCall  = regexp.MustCompile(`tool_calls['"]?\]?\[0\]`)
	loopsOverCalls      = regexp.MustCompile(`\bfor\s+\w+\s+in\s+[^%]*tool_calls`)
	refusesBothTexts    = regexp.MustCompile(`(?i)raise_exception\([^)]*both content and thinking`)
)

// Rules returns what the template demands of a history.
func (t Template) Rules() dialect.Template {
	source := string(t)
	rules := dialect.Template{
		Alternates:            refusesRepeatedRole.MatchString(source),
		SingleCall:            readsOnlyFirstCall.MatchString(source) && !loopsOverCalls.MatchString(source),
		NoTextBesideReasoning: refusesBothTexts.MatchString(source),
		NoToolRole:            t.Has("role") && !t.Has("tool"),
		NoSystemRole:          refusesSystemRole.MatchString(source),
	}
	switch {
	case checksIDLength.MatchString(source), t.Has("[TOOL_CALLS]"):
		rules.CallIDs = dialect.NineCharacterIDs
	case t.Has("<|tool_call_argument_begin|>"):
		rules.CallIDs = dialect.NumberedIDs
	}
	return rules
}
