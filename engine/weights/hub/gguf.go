package hub

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	shardSuffix = regexp.MustCompile(`(?i)(-\d{5}-of-\d{5})?\.gguf$`)
	// companion matches a GGUF file that is no model by itself: a vision projector,
	// a head that drafts tokens, or the statistics from which a model was quantized.
	companion = regexp.MustCompile(`(?i)mmproj|(^|/)((eagle3|mtp|dflash|dspark)-|imatrix)[^/]*$`)
)

func chooseGGUF(names []string, quant string) ([]string, error) {
	var models []string
	shards := map[string][]string{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		model := shardSuffix.ReplaceAllString(name, "")
		if model == name || companion.MatchString(name) {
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
