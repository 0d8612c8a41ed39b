package engine

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"launchpad/configs"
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

// Duration is a time.Duration that is written as text, such as 10m.
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(cmp.Or(strings.TrimSpace(string(text)), "0"))
	if err != nil {
		return fmt.Errorf("%.40q is not a duration with a unit, such as 10m", text)
	}
	*d = Duration(parsed)
	return nil
}

// Spec is one entry of the config's models list.
type Spec struct {
	Name   string `mapstructure:"name" json:"name"`
	Engine string `mapstructure:"engine" json:"engine,omitempty"`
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
	// Command is a command engine's argv. {port}, {socket}, {api_key}, {id} and
	// {gpus} are filled in there, and in Args, Env and Stop.
	Command []string `mapstructure:"command" json:"command,omitempty"`
	// Stop is run to end a command engine whose work is not its own descendant's, as in a container.
	Stop []string `mapstructure:"stop" json:"stop,omitempty"`
	// URL is where an attached engine listens, or a command engine with a fixed address.
	URL    string `mapstructure:"url" json:"url,omitempty"`
	APIKey string `mapstructure:"api_key" json:"api_key,omitempty"`
	// LoadTimeout bounds the time from start to healthy; 0 means 30 minutes.
	LoadTimeout Duration `mapstructure:"load_timeout" json:"load_timeout,omitempty"`
	// HangTimeout is the silence that counts as a hang, beyond what the work could take; 0 means 90 seconds.
	HangTimeout Duration `mapstructure:"hang_timeout" json:"hang_timeout,omitempty"`
	// IdleUnload, when set, stops the engines after that long without a request, until the next.
	IdleUnload Duration `mapstructure:"idle_unload" json:"idle_unload,omitempty"`

	// Replicas is the number of engines to run; 0 means 1. ReplicaURLs are attached engines besides.
	Replicas    int      `mapstructure:"replicas" json:"replicas,omitempty"`
	ReplicaURLs []string `mapstructure:"replica_urls" json:"replica_urls,omitempty"`
	// GPUs is the number of cards of each engine, and MemoryGB its share of each.
	GPUs     int     `mapstructure:"gpus" json:"gpus,omitempty"`
	MemoryGB float64 `mapstructure:"memory_gb" json:"memory_gb,omitempty"`
	// Devices are the UUIDs or indices of the cards to choose from.
	Devices []string `mapstructure:"devices" json:"devices,omitempty"`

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

// CatalogSpec runs an entry of the catalog.
func CatalogSpec(m configs.Model) Spec {
	spec := Spec{Name: m.Name, Engine: m.Engine, Source: m.Source, MaxConcurrency: m.MaxConcurrency}
	if m.Engine == LlamaCpp { // vLLM takes the largest window that fits
		spec.ContextTokens = m.ContextTokens
	}
	return spec
}

// Redacted is s without its credentials, for showing.
func (s Spec) Redacted() Spec {
	hide := redactor(s.secrets())
	for _, list := range []*[]string{&s.Env, &s.Args, &s.Command, &s.Stop} {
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
		Args: own(s.Args), Env: own(s.Env), Command: own(s.Command), Stop: own(s.Stop),
		GPUs: s.GPUs, MemoryGB: s.MemoryGB, Devices: own(s.Devices),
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
		return slices.Contains(names, flagName(arg))
	})
}

// flagValue is the last value that Args give one of the named flags.
func (s Spec) flagValue(names ...string) (value string) {
	for i, arg := range s.Args {
		if _, glued, ok := strings.Cut(arg, "="); ok && slices.Contains(names, flagName(arg)) {
			value = glued
		} else if slices.Contains(names, flagName(arg)) && i+1 < len(s.Args) {
			value = s.Args[i+1]
		}
	}
	return value
}

func flagName(arg string) string {
	flag, _, _ := strings.Cut(arg, "=")
	return strings.ReplaceAll(flag, "_", "-")
}

func (s Spec) lookupEnv(name string) (string, bool) {
	for _, entry := range slices.Backward(s.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

func (s Spec) isLocal() bool { return s.Engine != Attached }

// Unredacted is s with the credentials that Redacted hid from earlier, so that
// a Spec can be shown, edited and sent back. A key never goes to a new address.
func (s Spec) Unredacted(earlier Spec) Spec {
	if s.APIKey == redacted && s.URL == earlier.URL && slices.Equal(s.ReplicaURLs, earlier.ReplicaURLs) {
		s.APIKey = earlier.APIKey
	}
	s.Env = slices.Clone(s.Env)
	for i, entry := range s.Env {
		if name, ok := strings.CutSuffix(entry, "="+redacted); ok {
			if value, ok := earlier.lookupEnv(name); ok {
				s.Env[i] = name + "=" + value
			}
		}
	}
	return s
}

func replaceEach(words []string, r *strings.Replacer) []string {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = r.Replace(word)
	}
	return words
}
