package hub

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Format says which of a repository's files to pull.
type Format string

// These are the formats.
const (
	// GGUF is one quantisation, with all its shards.
	GGUF Format = "gguf"
	// Safetensors is the weights, the configuration and the tokenizer.
	Safetensors Format = "safetensors"
	// Config is config.json alone.
	Config Format = "config"
)

// ErrNoFiles is wrapped when a repository or folder has nothing in the format asked for.
var ErrNoFiles = errors.New("no such files")

var (
	shardSuffix = regexp.MustCompile(`(?i)(-\d{5}-of-\d{5})?\.gguf$`)
	// safetensorsFile leaves out code, because we never run a repository's own.
	safetensorsFile = regexp.MustCompile(`^[^/]+\.(safetensors|json|txt|model|jinja|tiktoken)$`)
)

// Choose picks the format's files from a listing. For GGUF the first is the one to load.
func (f Format) Choose(names []string, quant string) ([]string, error) {
	if f == GGUF {
		return chooseGGUF(names, quant)
	}
	weights := slices.ContainsFunc(names, func(name string) bool { return path.Ext(name) == ".safetensors" })
	if !weights || !slices.Contains(names, "config.json") {
		return nil, fmt.Errorf("safetensors weights with a config.json: %w", ErrNoFiles)
	}
	if f == Config {
		return []string{"config.json"}, nil
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !safetensorsFile.MatchString(name) }), nil
}

func chooseGGUF(names []string, quant string) ([]string, error) {
	var models []string
	shards := map[string][]string{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		model := shardSuffix.ReplaceAllString(name, "")
		if model == name || strings.Contains(strings.ToLower(name), "mmproj") {
			continue
		}
		if shards[model] == nil {
			models = append(models, model)
		} else if name == model+".gguf" {
			shards[model] = nil // The same weights are also there unsplit.
		}
		shards[model] = append(shards[model], name)
	}
	if len(models) == 0 {
		return nil, fmt.Errorf("GGUF weights: %w", ErrNoFiles)
	}
	wanted := []string{shardSuffix.ReplaceAllString(quant, "")}
	if quant == "" {
		if len(models) == 1 {
			return shards[models[0]], nil
		}
		wanted = []string{"Q4_K_M", "Q8_0"}
	}
	for _, quant := range wanted {
		ending := regexp.MustCompile(`(?i)(^|[-_./])` + regexp.QuoteMeta(quant) + `$`)
		found := slices.DeleteFunc(slices.Clone(models), func(m string) bool { return !ending.MatchString(m) })
		if len(found) > 0 {
			// The shortest is the plain one: model-Q4_K_M before model-UD-Q4_K_M.
			return shards[slices.MinFunc(found, func(a, b string) int { return len(a) - len(b) })], nil
		}
	}
	return nil, fmt.Errorf("no GGUF file ends in %s; there are %s", strings.Join(wanted, " or "), strings.Join(models, ", "))
}
