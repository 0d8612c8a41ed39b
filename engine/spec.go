package engine

import (
	"reflect"
	"slices"
	"strings"
	"time"
)

// The values of Spec.Engine.
const (
	VLLM     = "vllm"
	SGLang   = "sglang"
	LlamaCpp = "llamacpp"
	Command  = "command"
	Attached = "attached"
)

const defaultLoadTimeout = 30 * time.Minute

// Spec is one entry of the config's models list.
type Spec struct {
	Name   string `mapstructure:"name" json:"name"`
	Engine string `mapstructure:"engine" json:"engine"`
	// Source is a hub name or a local path. For a command or attached engine
	// that serves several models, it is the name that the server lists.
	Source string `mapstructure:"source" json:"source,omitempty"`
	// Args follow our own flags, and so overrule them.
	Args []string `mapstructure:"args" json:"args,omitempty"`
	// Env holds KEY=value entries.
	Env []string `mapstructure:"env" json:"env,omitempty"`
	// Binary is the engine's program: llama-server, vllm or sglang. When it is
	// left out, PATH is searched, then the state directory.
	Binary string `mapstructure:"binary" json:"binary,omitempty"`
	// Command is a command engine's argv. {port}, {socket} and {api_key} are
	// filled in there, in Args and in Env.
	Command []string `mapstructure:"command" json:"command,omitempty"`
	// URL is where an attached engine listens, or a command engine with a fixed address.
	URL    string `mapstructure:"url" json:"url,omitempty"`
	APIKey string `mapstructure:"api_key" json:"api_key,omitempty"`
	// LoadTimeout bounds the time from start to healthy; 0 means 30 minutes.
	LoadTimeout time.Duration `mapstructure:"load_timeout" json:"load_timeout,omitempty"`

	// ContextTokens and MaxConcurrency are read from the engine when 0.
	ContextTokens  int64 `mapstructure:"context_tokens" json:"context_tokens,omitempty"`
	MaxConcurrency int   `mapstructure:"max_concurrency" json:"max_concurrency,omitempty"`

	// The rest overrule what the engine's kind implies; see dialect.Profile.
	Vision         bool   `mapstructure:"vision" json:"vision,omitempty"`
	InlineSystem   bool   `mapstructure:"inline_system" json:"inline_system,omitempty"`
	ReasoningField string `mapstructure:"reasoning_field" json:"reasoning_field,omitempty"`
	CacheSalt      *bool  `mapstructure:"cache_salt" json:"cache_salt,omitempty"`
	// Efforts holds client=template entries, such as max=high. A bare level maps to itself.
	Efforts []string `mapstructure:"efforts" json:"efforts,omitempty"`
}

// Redacted is s without its credentials, for showing.
func (s Spec) Redacted() Spec {
	hide := redactor(s.secrets())
	for _, list := range []*[]string{&s.Env, &s.Args, &s.Command} {
		*list = replaceEach(*list, hide)
	}
	if s.APIKey != "" {
		s.APIKey = redacted
	}
	return s
}

// launchesLike reports whether an engine started for s also serves for other.
func (s Spec) launchesLike(other Spec) bool {
	return reflect.DeepEqual(s.launchSettings(), other.launchSettings())
}

func (s Spec) launchSettings() Spec {
	own := func(list []string) []string { return append([]string(nil), list...) } // empty equals nil
	l := Spec{
		Engine: s.Engine, Source: s.Source, Binary: s.Binary, URL: s.URL, APIKey: s.APIKey,
		Args: own(s.Args), Env: own(s.Env), Command: own(s.Command),
	}
	if drivers[s.Engine].args != nil {
		l.ContextTokens, l.MaxConcurrency = s.ContextTokens, s.MaxConcurrency
	}
	return l
}

// mentions reports whether a placeholder appears anywhere that it is filled in.
func (s Spec) mentions(placeholder string) bool {
	return slices.ContainsFunc(slices.Concat(s.Command, s.Args, s.Env), func(word string) bool {
		return strings.Contains(word, placeholder)
	})
}

// hasFlag reports whether Args set one of the named flags. Python engines take
// underscores for dashes.
func (s Spec) hasFlag(names ...string) bool {
	return slices.ContainsFunc(s.Args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains(names, strings.ReplaceAll(flag, "_", "-"))
	})
}

func replaceEach(words []string, r *strings.Replacer) []string {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = r.Replace(word)
	}
	return words
}
