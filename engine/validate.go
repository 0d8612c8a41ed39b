package engine

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"launchpad/internal/base/problem"
)

var (
	modelName    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:/@+-]{0,127}$`)
	envEntry     = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*=`)
	effortEntry  = regexp.MustCompile(`^\s*[\w-]+\s*(=\s*[\w-]+\s*)?$`)
	gluedFlag    = regexp.MustCompile(`^\s*(--?[A-Za-z][\w.-]*)\s+\S`)
	gluedCommand = regexp.MustCompile(`\s(--?[A-Za-z]|\{\w+\})`)
	headerSafe   = regexp.MustCompile(`^\s*[!-~]*\s*$`)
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
	return cmp.Or(s.validateKeys(), validateURL("url", s.URL), s.validateValues(), s.validatePlacement())
}

// validateKeys checks which keys are set against which the engine takes.
func (s Spec) validateKeys() error {
	d := drivers[s.Engine]
	for _, key := range []struct {
		name string
		set  bool
	}{
		{"source", strings.TrimSpace(s.Source) != ""}, {"command", len(s.Command) > 0 && s.Command[0] != ""},
		{"url", s.URL != ""}, {"api_key", s.APIKey != "" && len(s.ReplicaURLs) == 0}, {"binary", s.Binary != ""},
		{"args", len(s.Args) > 0}, {"env", len(s.Env) > 0}, {"stop", len(s.Stop) > 0},
		{"replicas", s.Replicas > 1}, {"idle_unload", s.IdleUnload != 0},
		{"gpus", s.GPUs != 0}, {"memory_gb", s.MemoryGB != 0}, {"devices", len(s.Devices) > 0},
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

func validateURL(key, address string) error {
	if address == "" {
		return nil
	}
	u, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "":
		return problem.Invalid(key, "must look like http://127.0.0.1:8000")
	case u.User != nil, u.RawQuery != "", u.Fragment != "":
		return problem.Invalid(key, "must have no user, query or fragment; a key goes in api_key")
	}
	return nil
}

func (s Spec) validateValues() error {
	switch {
	case s.ContextTokens < 0 || s.ContextTokens > 1<<30:
		return problem.Invalid("context_tokens", "must be between 1 and %d, or left out", 1<<30)
	case s.MaxConcurrency < 0 || s.MaxConcurrency > 1<<16:
		return problem.Invalid("max_concurrency", "must be between 1 and %d, or left out", 1<<16)
	case strings.HasPrefix(strings.TrimSpace(s.Source), "-"):
		return problem.Invalid("source", "must be a hub name or a path, not a flag")
	case s.APIKey == redacted:
		return problem.Invalid("api_key", "must be given again")
	case !slices.Contains([]string{"", "reasoning", "reasoning_content"}, s.ReasoningField):
		return problem.Invalid("reasoning_field", "%q must be reasoning or reasoning_content", s.ReasoningField)
	case !headerSafe.MatchString(s.APIKey):
		return problem.Invalid("api_key", "must be printable ASCII with no spaces")
	}
	for key, d := range map[string]Duration{"load_timeout": s.LoadTimeout, "hang_timeout": s.HangTimeout, "idle_unload": s.IdleUnload} {
		if d != 0 && time.Duration(d) < time.Millisecond {
			return problem.Invalid(key, "must be a duration with a unit, such as 10m")
		}
	}
	for _, arg := range s.Args {
		if m := gluedFlag.FindStringSubmatch(arg); m != nil {
			return problem.Invalid("args", "%s and its value must be separate entries", m[1])
		}
		if flag := strings.TrimSpace(arg); flag != arg && strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") {
			return problem.Invalid("args", "%.60q must have no space around it", arg)
		}
	}
	for key, argv := range map[string][]string{"command": s.Command, "stop": s.Stop} {
		if len(argv) > 0 && gluedCommand.MatchString(argv[0]) {
			return problem.Invalid(key, "must have one word in each entry, as in [my-server, --port, \"%s\"]", portWord)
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

const maxReplicas = 64

var deviceID = regexp.MustCompile(`(?i)^\s*(\d+|(GPU|MIG)-[\w/-]+)\s*$`)

func (s Spec) validatePlacement() error {
	_, pinned := s.lookupEnv(visibleDevices)
	switch {
	case s.Replicas < 0 || s.Replicas+len(s.ReplicaURLs) > maxReplicas:
		return problem.Invalid("replicas", "must be between 1 and %d, with replica_urls", maxReplicas)
	case s.Replicas > 1 && (s.URL != "" || len(s.Stop) > 0 && !s.mentions(idWord)):
		return problem.Invalid("replicas", "cannot share a fixed url or container; use %s and %s", portWord, idWord)
	case s.GPUs < 0 || s.GPUs > maxReplicas:
		return problem.Invalid("gpus", "must be between 1 and %d, or left out", maxReplicas)
	case s.GPUs > 0 && s.Engine != Command && s.parallelism() > 1 && s.parallelism() != s.GPUs:
		return problem.Invalid("gpus", "is %d, but args spread the engine over %d", s.GPUs, s.parallelism())
	case !(s.MemoryGB >= 0 && s.MemoryGB <= 1e5):
		return problem.Invalid("memory_gb", "must be a number of gigabytes, such as 24")
	case s.MemoryGB > 0 && s.hasFlag("--gpu-memory-utilization", "--mem-fraction-static") && s.Engine != Command:
		return problem.Invalid("memory_gb", "is also set by a flag in args; keep one")
	case pinned && len(s.Devices) > 0:
		return problem.Invalid("devices", "is also set by %s in env; keep one", visibleDevices)
	}
	for _, id := range s.Devices {
		if !deviceID.MatchString(id) {
			return problem.Invalid("devices", "%.60q is not a GPU's UUID or index", id)
		}
	}
	seen := map[string]bool{baseURL(s.URL): true}
	for _, address := range s.ReplicaURLs {
		if err := validateURL("replica_urls", cmp.Or(address, " ")); err != nil {
			return err
		}
		if seen[baseURL(address)] {
			return problem.Invalid("replica_urls", "%s is listed twice", address)
		}
		seen[baseURL(address)] = true
	}
	return nil
}
