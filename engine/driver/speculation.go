package driver

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"launchpad/engine/weights/hub"
)

// A valueCheck refuses a value that would make an engine read a file or run code.
type valueCheck func(value string) error

// speculationFlags has each engine's flags for speculative decoding that an administrator may
// set outside the config file. A flag whose check is nil is safe with any value.
var speculationFlags = map[string]map[string]valueCheck{
	VLLM: {
		"--speculative-config": checkVLLMSpeculation,
		"-sc":                  checkVLLMSpeculation,
		"--spec-method":        vllmMethods,
		"--spec-model":         checkHubName,
		"--spec-tokens":        nil,
	},
	SGLang: {
		"--speculative-algorithm":                oneOf("EAGLE EAGLE3 NEXTN STANDALONE NGRAM DFLASH"),
		"--speculative-draft-model-path":         checkHubName,
		"--speculative-draft-model-quantization": nil,
		"--speculative-num-steps":                nil,
		"--speculative-eagle-topk":               nil,
		"--speculative-num-draft-tokens":         nil,
		"--speculative-ngram-max-bfs-breadth":    nil,
	},
	LlamaCpp: anyValue(`--spec-type --spec-default --spec-draft-n-max --spec-draft-n-min --spec-draft-p-min
		--spec-ngram-mod-n-min --spec-ngram-mod-n-max --spec-ngram-mod-n-match
		--spec-ngram-simple-size-n --spec-ngram-simple-size-m --spec-ngram-simple-min-hits
		--spec-ngram-map-k-size-n --spec-ngram-map-k-size-m --spec-ngram-map-k-min-hits
		--spec-ngram-map-k4v-size-n --spec-ngram-map-k4v-size-m --spec-ngram-map-k4v-min-hits`),
}

// vllmMethods leaves out the methods that plugins add, and the one that writes hidden states to disk.
var vllmMethods = oneOf("ngram ngram_gpu suffix mtp eagle eagle3 draft_model dflash")

// vllmSpeculationKeys is like speculationFlags, for the keys of --speculative-config.
var vllmSpeculationKeys = map[string]valueCheck{
	"method": vllmMethods, "model": checkHubName, "num_speculative_tokens": nil,
	"prompt_lookup_min": nil, "prompt_lookup_max": nil, "suffix_decoding_max_tree_depth": nil,
	"draft_tensor_parallel_size": nil, "parallel_drafting": nil, "max_model_len": nil,
	"quantization": nil, "kv_cache_dtype": nil, "enforce_eager": nil,
}

func checkVLLMSpeculation(value string) error {
	config := gjson.Parse(value)
	if !gjson.Valid(value) || !config.IsObject() {
		return errors.New(`must be a JSON object, such as {"method":"ngram","num_speculative_tokens":4}`)
	}
	// A key that is given twice is checked both times.
	for key, member := range config.ForEach {
		check, known := vllmSpeculationKeys[key.String()]
		if !known {
			return fmt.Errorf("can have the key %.60q only in the config file; here it can have %s", key.String(), sortedNames(vllmSpeculationKeys))
		}
		if check == nil {
			continue
		}
		if err := check(member.String()); err != nil {
			return fmt.Errorf("has a %s that %w", key.String(), err)
		}
	}
	return nil
}

// checkHubName takes a draft model that the engine fetches as it does a source.
func checkHubName(value string) error {
	if ref, ok := hub.ParseRef(value); !ok || ref.Repo != value {
		return errors.New("must be a model on the hub, as org/repo; a path can be set only in the config file")
	}
	return nil
}

func oneOf(words string) valueCheck {
	allowed := strings.Fields(words)
	return func(value string) error {
		if !slices.ContainsFunc(allowed, func(word string) bool { return strings.EqualFold(word, value) }) {
			return fmt.Errorf("must be one of %s; another can be set only in the config file", strings.Join(allowed, ", "))
		}
		return nil
	}
}

func anyValue(flags string) map[string]valueCheck {
	checks := map[string]valueCheck{}
	for flag := range strings.FieldsSeq(flags) {
		checks[flag] = nil
	}
	return checks
}
