package hub

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"launchpad/engine/weights/modelconfig"
)

var (
	// dataFile matches weights, settings and the files of every kind of tokenizer.
	dataFile = regexp.MustCompile(`\.(safetensors|json|txt|model|jinja|tiktoken|spm|vocab|bpe|codes)$|(^|/)tokenizer\.model\.v[^/]+$`)
	// wantedFolder matches the only folders that an engine reads. Sentence Transformers
	// keeps each step after the model, such as pooling, in a numbered one.
	wantedFolder = regexp.MustCompile(`^(\d+_[^/]+|additional_chat_templates)/`)
)

// chooseSafetensors returns nothing if the repository has no model that an engine can load.
func chooseSafetensors(names []string, options Options) []string {
	hasShards := slices.ContainsFunc(names, isShard) && slices.Contains(names, modelconfig.FileName)
	hasConsolidated := slices.ContainsFunc(names, isConsolidated) && slices.Contains(names, modelconfig.MistralFileName)
	otherCopy := func(name string) bool { return isShard(name) || name == "model.safetensors.index.json" }
	wantsConsolidated := hasConsolidated && options.PreferConsolidated
	switch {
	case hasShards && !wantsConsolidated:
		otherCopy = func(name string) bool { return strings.HasPrefix(name, "consolidated") }
	case !hasConsolidated:
		return nil
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return otherCopy(name) || !isWanted(name, names, options)
	})
}

func isWanted(name string, names []string, options Options) bool {
	folder, file := path.Split(name)
	switch {
	case path.Ext(name) == ".py":
		return options.RemoteCode
	case folder == "":
		return dataFile.MatchString(name)
	case !wantedFolder.MatchString(name):
		return false
	case file == "pytorch_model.bin":
		// Older embedding models have their last layer only in this form. Engines read it as plain tensors.
		return !slices.Contains(names, folder+"model.safetensors")
	}
	return dataFile.MatchString(name)
}

// IsWeights reports whether a file is a part of a safetensors model's own weights.
func IsWeights(name string) bool {
	return path.Ext(name) == ".safetensors" && !strings.Contains(name, "/")
}

func isConsolidated(name string) bool {
	return IsWeights(name) && strings.HasPrefix(name, "consolidated")
}

func isShard(name string) bool { return IsWeights(name) && !isConsolidated(name) }
