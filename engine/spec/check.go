package spec

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"launchpad/internal/base/problem"
)

const (
	maxReplicas      = 64
	maxGPUs          = 64
	maxContextTokens = 1 << 30
	maxConcurrency   = 1 << 16
	maxMemoryGB      = 1e5
)

var (
	modelName   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:/@+-]{0,127}$`)
	envEntry    = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*=`)
	effortEntry = regexp.MustCompile(`^\s*[\w-]+\s*(=\s*[\w-]+\s*)?$`)
	headerSafe  = regexp.MustCompile(`^\s*[!-~]*\s*$`)
	deviceID    = regexp.MustCompile(`(?i)^\s*(\d+|(GPU|MIG)-[\w/-]+)\s*$`)
	// flagWithValue and programWithArgs match several words that were written as one entry.
	flagWithValue   = regexp.MustCompile(`^\s*(--?[A-Za-z][\w.-]*)\s+\S`)
	programWithArgs = regexp.MustCompile(`\s(--?[A-Za-z]|\{\w+\})`)
)

// CheckName returns a problem.Error if Name cannot be a model's name.
func (s Spec) CheckName() error {
	if !modelName.MatchString(s.Name) {
		return problem.Invalid("name", "%q must be 1 to 128 letters, digits and . _ : / @ + -, starting with a letter or digit", s.Name)
	}
	return nil
}

// CheckValues returns a problem.Error for the first value that no engine could
// use. It is one part of driver.Validate, which is the whole check.
func (s Spec) CheckValues() error {
	return cmp.Or(checkURL("url", s.URL), s.checkScalars(), s.checkDurations(), s.checkLists(), s.checkPlacement(), s.checkReplicaURLs())
}

func checkURL(key, address string) error {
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

func (s Spec) checkScalars() error {
	switch {
	case s.ContextTokens < 0 || s.ContextTokens > maxContextTokens:
		return problem.Invalid("context_tokens", "must be between 1 and %d, or left out", maxContextTokens)
	case s.MaxConcurrency < 0 || s.MaxConcurrency > maxConcurrency:
		return problem.Invalid("max_concurrency", "must be between 1 and %d, or left out", maxConcurrency)
	case strings.HasPrefix(strings.TrimSpace(s.Source), "-"):
		return problem.Invalid("source", "must be a hub name or a path, not a flag")
	case s.APIKey == redacted:
		return problem.Invalid("api_key", "must be given again")
	case !slices.Contains([]string{"", "reasoning", "reasoning_content"}, s.ReasoningField):
		return problem.Invalid("reasoning_field", "%q must be reasoning or reasoning_content", s.ReasoningField)
	case !headerSafe.MatchString(s.APIKey):
		return problem.Invalid("api_key", "must be printable ASCII with no spaces")
	}
	return nil
}

func (s Spec) checkDurations() error {
	return cmp.Or(checkDuration("load_timeout", s.LoadTimeout), checkDuration("hang_timeout", s.HangTimeout), checkDuration("idle_unload", s.IdleUnload))
}

// checkDuration refuses a bare number, which is read as nanoseconds.
func checkDuration(key string, d Duration) error {
	if d != 0 && time.Duration(d) < time.Millisecond {
		return problem.Invalid(key, "must be a duration with a unit, such as 10m")
	}
	return nil
}

func (s Spec) checkLists() error {
	for _, arg := range s.Args {
		if match := flagWithValue.FindStringSubmatch(arg); match != nil {
			return problem.Invalid("args", "%s and its value must be separate entries", match[1])
		}
		if flag := strings.TrimSpace(arg); flag != arg && strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") {
			return problem.Invalid("args", "%.60q must have no space around it", arg)
		}
	}
	if err := cmp.Or(checkArgv("command", s.Command), checkArgv("stop", s.Stop)); err != nil {
		return err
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

func checkArgv(key string, argv []string) error {
	if len(argv) > 0 && programWithArgs.MatchString(argv[0]) {
		return problem.Invalid(key, "must have one word in each entry, as in [my-server, --port, \"%s\"]", PortPlaceholder)
	}
	return nil
}

func (s Spec) checkPlacement() error {
	_, pinned := s.LookupEnv(VisibleDevices)
	switch {
	case s.Replicas < 0 || s.Replicas+len(s.ReplicaURLs) > maxReplicas:
		return problem.Invalid("replicas", "must be between 1 and %d, with replica_urls", maxReplicas)
	case s.Replicas > 1 && s.HasFixedIdentity():
		return problem.Invalid("replicas", "cannot share a fixed url or container; use %s and %s", PortPlaceholder, IDPlaceholder)
	case s.GPUs < 0 || s.GPUs > maxGPUs:
		return problem.Invalid("gpus", "must be between 1 and %d, or left out", maxGPUs)
	case !isMemorySize(s.MemoryGB):
		return problem.Invalid("memory_gb", "must be a number of gigabytes, such as 24")
	case s.HostCacheGB != nil && !isMemorySize(*s.HostCacheGB):
		return problem.Invalid("host_cache_gb", "must be a number of gigabytes, such as 200, or 0 for none")
	case pinned && len(s.Devices) > 0:
		return problem.Invalid("devices", "is also set by %s in env; keep one", VisibleDevices)
	}
	for _, id := range s.Devices {
		if !deviceID.MatchString(id) {
			return problem.Invalid("devices", "%.60q is not a GPU's UUID or index", id)
		}
	}
	return nil
}

// isMemorySize is false for NaN too.
func isMemorySize(gb float64) bool { return gb >= 0 && gb <= maxMemoryGB }

func (s Spec) checkReplicaURLs() error {
	seen := map[string]bool{BaseURL(s.URL): true}
	for _, address := range s.ReplicaURLs {
		// An entry may not be empty, as url may.
		if err := checkURL("replica_urls", cmp.Or(address, " ")); err != nil {
			return err
		}
		if seen[BaseURL(address)] {
			return problem.Invalid("replica_urls", "%s is listed twice", address)
		}
		seen[BaseURL(address)] = true
	}
	return nil
}
