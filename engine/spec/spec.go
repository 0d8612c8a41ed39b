// Package spec holds a model's settings, as the config file and the admin API
// give them. It knows nothing of any one kind of engine; package driver does.
package spec

// Spec is one entry of the config's models list.
type Spec struct {
	Name string `mapstructure:"name" json:"name"`
	// Engine names a driver.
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
	// HostCacheGB is the machine's own memory that each engine may use as a second
	// KV cache. When it is left out, Launchpad chooses; 0 is none.
	HostCacheGB *float64 `mapstructure:"host_cache_gb" json:"host_cache_gb,omitempty"`
	// SkipToolCheck lets a model be deployed although its tool calls arrive as text.
	SkipToolCheck bool `mapstructure:"skip_tool_check" json:"skip_tool_check,omitempty"`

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
