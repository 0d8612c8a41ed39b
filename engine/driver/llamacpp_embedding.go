package driver

import (
	"cmp"
	"strconv"

	gguf "github.com/gpustack/gguf-parser-go"
)

var llamaEmbeddingFlags = []string{"--embedding", "--embeddings", "--rerank", "--reranking"}

// An embedding says whether and how llama-server makes embeddings with a model.
type embedding struct {
	embeds bool
	// needsOneBatch is true if an input must fit in one batch, which by default is 512 tokens.
	needsOneBatch bool
}

func llamaEmbedding(l Launch) embedding {
	// These are values of a GGUF file's pooling_type.
	const noPooling, lastToken = 0, 3
	model := ggufArchitecture(l.Weights)
	if model.PoolingType == noPooling && !l.Spec.HasFlag(llamaEmbeddingFlags...) {
		return embedding{}
	}
	poolsLast := model.PoolingType == lastToken
	if l.Spec.HasFlag("--pooling") {
		poolsLast = l.Spec.FlagValue("--pooling") == "last"
	}
	return embedding{embeds: true, needsOneBatch: !model.AttentionCausal || !poolsLast}
}

// llamaEmbeddingArgs returns the flags that let an embedding model read a whole
// window at once. It also returns the tokens of all slots, which it may choose if they are 0.
func llamaEmbeddingArgs(l Launch, slots int, tokens int64) ([]string, int64) {
	model := llamaEmbedding(l)
	var args []string
	if model.embeds && !l.Spec.HasFlag(llamaEmbeddingFlags...) {
		args = append(args, "--embeddings")
	}
	if !model.needsOneBatch || l.Spec.HasFlag("-ub", "--ubatch-size") {
		return args, tokens
	}
	// A batch's memory grows with its square, so a larger window must be asked for.
	const usualWindow = 8192
	window := tokens / int64(slots)
	if l.Spec.ContextTokens == 0 && !l.Spec.HasFlag(llamaContextFlags...) {
		window = 0
	}
	window = cmp.Or(window, usualWindow)
	window = min(window, cmp.Or(int64(ggufArchitecture(l.Weights).MaximumContextLength), window))
	batch := strconv.FormatInt(window, 10)
	return append(args, "--batch-size", batch, "--ubatch-size", batch), window * int64(slots)
}

// ggufArchitecture is zero for a file that cannot be read.
func ggufArchitecture(path string) gguf.GGUFArchitecture {
	defer ignoreParserPanic()
	file, err := gguf.ParseGGUFFile(path, gguf.SkipLargeMetadata())
	if err != nil {
		return gguf.GGUFArchitecture{}
	}
	return file.Architecture()
}
