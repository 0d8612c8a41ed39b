package driver

import (
	"cmp"
	"strconv"

	gguf "github.com/gpustack/gguf-parser-go"

	"launchpad/internal/dialect"
)

var (
	llamaEmbeddingFlags = []string{"--embedding", "--embeddings"}
	llamaRerankFlags    = []string{"--rerank", "--reranking"}
)

// An embedding says whether and how llama-server makes embeddings or scores with a model.
type embedding struct {
	task dialect.Task
	// needsOneBatch is true if an input must fit in one batch, which by default is 512 tokens.
	needsOneBatch bool
}

func llamaEmbedding(l Launch) embedding {
	// These are values of a GGUF file's pooling_type.
	const noPooling, lastToken, rank = 0, 3, 4
	model, classifies := readGGUFModel(l.Weights)
	reranksByItself := (model.PoolingType == rank || classifies) && !l.Spec.HasFlag("--pooling")
	if reranksByItself || l.Spec.HasFlag(llamaRerankFlags...) || l.Spec.FlagValue("--pooling") == "rank" {
		return embedding{task: dialect.Reranking, needsOneBatch: true}
	}
	if model.PoolingType == noPooling && !l.Spec.HasFlag(llamaEmbeddingFlags...) {
		return embedding{}
	}
	poolsLast := model.PoolingType == lastToken
	if l.Spec.HasFlag("--pooling") {
		poolsLast = l.Spec.FlagValue("--pooling") == "last"
	}
	return embedding{task: dialect.Embedding, needsOneBatch: !model.AttentionCausal || !poolsLast}
}

// llamaEmbeddingArgs returns the flags that let an embedding model read a whole
// window at once. It also returns the tokens of all slots, which it may choose if they are 0.
func llamaEmbeddingArgs(l Launch, slots int, tokens int64) ([]string, int64) {
	model := llamaEmbedding(l)
	var args []string
	switch {
	case model.task == dialect.Embedding && !l.Spec.HasFlag(llamaEmbeddingFlags...):
		args = append(args, "--embeddings")
	case model.task == dialect.Reranking && !l.Spec.HasFlag(llamaRerankFlags...):
		args = append(args, "--reranking")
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
	architecture, _ := readGGUFModel(l.Weights)
	window = min(window, cmp.Or(int64(architecture.MaximumContextLength), window))
	batch := strconv.FormatInt(window, 10)
	return append(args, "--batch-size", batch, "--ubatch-size", batch), window * int64(slots)
}

// readGGUFModel also reports whether the model has a classifier's head, by which most rerankers'
// files tell what they are. Its results are zero for a file that cannot be read.
func readGGUFModel(path string) (architecture gguf.GGUFArchitecture, classifies bool) {
	defer ignoreParserPanic()
	file, err := gguf.ParseGGUFFile(path, gguf.SkipLargeMetadata())
	if err != nil {
		return architecture, false
	}
	_, found := file.TensorInfos.Index([]string{"cls.weight", "cls.output.weight"})
	return file.Architecture(), found > 0
}
