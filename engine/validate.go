package engine

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"launchpad/internal/problem"
)

var (
	modelName   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:/@+-]{0,127}$`)
	envEntry    = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*=`)
	effortEntry = regexp.MustCompile(`^\s*[\w-]+\s*(=\s*[\w-]+\s*)?$`)
	gluedFlag   = regexp.MustCompile(`^(--[\w-]+)\s`)
	headerSafe  = regexp.MustCompile(`^\s*[!-~]*\s*$`)
)

// Validate reports the first key of s that cannot be used, as a problem.Error.
// It does not look at the disk or the network.
func (s Spec) Validate() error {
	if !modelName.MatchString(s.Name) {
		return problem.Invalid("name", "%q must be 1 to 128 letters, digits and . _ : / @ + -, starting with a letter or digit", s.Name)
	}
	if _, ok := drivers[s.Engine]; !ok {
		return problem.Invalid("engine", "%q must be one of vllm, sglang, llamacpp, command and attached", s.Engine)
	}
	if s.Engine == SGLang && strings.Contains(s.Name, ":") {
		return problem.Invalid("name", "SGLang does not take a colon in a model's name")
	}
	return cmp.Or(s.validateKeys(), s.validateURL(), s.validateValues())
}

// validateKeys checks which keys are set against which the engine takes.
func (s Spec) validateKeys() error {
	d := drivers[s.Engine]
	for _, key := range []struct {
		name string
		set  bool
	}{
		{"source", strings.TrimSpace(s.Source) != ""}, {"command", len(s.Command) > 0 && s.Command[0] != ""},
		{"url", s.URL != ""}, {"api_key", s.APIKey != ""}, {"binary", s.Binary != ""},
		{"args", len(s.Args) > 0}, {"env", len(s.Env) > 0},
	} {
		switch {
		case key.name == d.needs && !key.set:
			return problem.Invalid(key.name, "is needed with engine %s", s.Engine)
		case key.name != d.needs && key.set && !slices.Contains(d.takes, key.name):
			return problem.Invalid(key.name, "does not apply to engine %s", s.Engine)
		}
	}
	for _, flag := range d.reserved {
		if s.hasFlag(flag) {
			return problem.Invalid("args", "%s is set by Launchpad; leave it out, or use a command engine", flag)
		}
	}
	if s.Engine == Command && (s.mentions(portWord) || s.mentions(socketWord)) == (s.URL != "") {
		return problem.Invalid("command", "must either contain %s or %s, which Launchpad fills in, or come with a fixed url", portWord, socketWord)
	}
	return nil
}

func (s Spec) validateURL() error {
	if s.URL == "" {
		return nil
	}
	u, err := url.Parse(strings.TrimSpace(s.URL))
	switch {
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "":
		return problem.Invalid("url", "must look like http://127.0.0.1:8000")
	case u.User != nil, u.RawQuery != "", u.Fragment != "":
		return problem.Invalid("url", "must have no user, query or fragment; a key goes in api_key")
	}
	return nil
}

func (s Spec) validateValues() error {
	switch {
	case s.ContextTokens < 0 || s.ContextTokens > 1<<30:
		return problem.Invalid("context_tokens", "must be between 1 and %d, or left out", 1<<30)
	case s.MaxConcurrency < 0 || s.MaxConcurrency > 1<<16:
		return problem.Invalid("max_concurrency", "must be between 1 and %d, or left out", 1<<16)
	case s.LoadTimeout != 0 && s.LoadTimeout < time.Millisecond:
		return problem.Invalid("load_timeout", "must be a duration with a unit, such as 10m")
	case !slices.Contains([]string{"", "reasoning", "reasoning_content"}, s.ReasoningField):
		return problem.Invalid("reasoning_field", "%q must be reasoning or reasoning_content", s.ReasoningField)
	case !headerSafe.MatchString(s.APIKey):
		return problem.Invalid("api_key", "must be printable ASCII with no spaces")
	}
	for _, arg := range s.Args {
		if m := gluedFlag.FindStringSubmatch(arg); m != nil {
			return problem.Invalid("args", "%s and its value must be separate entries", m[1])
		}
	}
	for i, entry := range s.Env {
		if !envEntry.MatchString(entry) {
			return problem.Invalid("env", "entry %d must look like KEY=value", i+1)
		}
	}
	for _, entry := range s.Efforts {
		if !effortEntry.MatchString(entry) {
			return problem.Invalid("efforts", "%q must look like high or max=high", entry)
		}
	}
	return nil
}
