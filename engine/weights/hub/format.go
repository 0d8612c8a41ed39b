package hub

import (
	"errors"
	"fmt"
	"slices"

	"launchpad/engine/weights/modelconfig"
)

// Format says which of a repository's files to pull.
type Format string

// These are the formats.
const (
	// GGUF is one quantisation, with all its shards.
	GGUF Format = "gguf"
	// Safetensors is one copy of the weights, the configuration and the tokenizer.
	Safetensors Format = "safetensors"
	// Metadata is the few small files that describe a safetensors model.
	Metadata Format = "metadata"
)

// Options says what an engine wants of a safetensors repository.
type Options struct {
	// PreferConsolidated takes Mistral's own files, if the repository also has the usual shards.
	PreferConsolidated bool
	// RemoteCode takes the repository's Python files too.
	RemoteCode bool
}

// ErrNoFiles is wrapped when a repository or folder has nothing in the format asked for.
var ErrNoFiles = errors.New("no such files")

var metadataFiles = []string{
	modelconfig.FileName, modelconfig.MistralFileName, "tokenizer_config.json", "chat_template.jinja", "chat_template.json",
}

// Choose picks the format's files from a listing. For GGUF the first is the one to load.
func (f Format) Choose(names []string, quant string) ([]string, error) {
	return f.ChooseWith(names, quant, Options{})
}

// ChooseWith is Choose for an engine that has Options.
func (f Format) ChooseWith(names []string, quant string, options Options) ([]string, error) {
	if f == GGUF {
		return chooseGGUF(names, quant)
	}
	files := chooseSafetensors(names, options)
	if len(files) == 0 {
		return nil, fmt.Errorf("safetensors weights with a config.json or a params.json: %w", ErrNoFiles)
	}
	if f == Metadata {
		files = slices.DeleteFunc(files, func(name string) bool { return !slices.Contains(metadataFiles, name) })
	}
	return files, nil
}
