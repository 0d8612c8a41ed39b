package driver

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"launchpad/engine/driver/chattemplate"
	"launchpad/engine/failure"
	"launchpad/engine/weights/hub"
	"launchpad/engine/weights/install"
	"launchpad/internal/dialect"
)

// LlamaCpp is the name of the llama.cpp engine.
const LlamaCpp = "llamacpp"

var llamaDriver = &Driver{
	Name:     LlamaCpp,
	Title:    "llama.cpp",
	Package:  &install.LlamaCpp,
	Server:   llamaServer,
	Unplaced: OnHostMemory,

	EightBitCache:     &Tuning{Flags: []string{"-ctk", "--cache-type-k"}, Args: "-ctk q8_0 -ctv q8_0"},
	OneContextPerSlot: true,

	requiredKey:   "source",
	optionalKeys:  packageKeys,
	reservedFlags: []string{"--host", "--port", "--api-key", "--api-key-file", "-a", "--alias", "-m", "--model", "--api-prefix"},
	tuningFlags: strings.Fields(`-c --ctx-size -np --parallel -b --batch-size -ub --ubatch-size -t --threads -tb --threads-batch
		-ngl --gpu-layers --n-gpu-layers -sm --split-mode -ts --tensor-split -cmoe --cpu-moe -ncmoe --n-cpu-moe
		-fa --flash-attn -ctk --cache-type-k -ctv --cache-type-v -cram --cache-ram --cache-reuse --swa-full
		--mlock --no-mmap -fit --fit -fitt --fit-target -fitc --fit-ctx -mm --mmproj --embedding --embeddings --pooling --rerank --reranking
		--rope-scaling --rope-scale --rope-freq-base --rope-freq-scale --yarn-orig-ctx
		-s --seed --temp --top-k --top-p --min-p --repeat-penalty --presence-penalty
		-rea --reasoning --reasoning-format --reasoning-budget --chat-template-kwargs`),

	weightFormat: hub.GGUF,
	footprint:    ggufFootprint,
	demand:       llamaDemand,
	needsWindow:  true,

	usesSocket:  true,
	args:        llamaArgs,
	hostCache:   llamaHostCache,
	explainExit: explainLlamaExit,
}

var llamaServer = &Server{
	Name:              LlamaCpp,
	ClosesAfterStream: true,
	BatchTokens:       4096,
	CacheAdvice:       "upgrade llama-server",

	profile: dialect.Profile{
		ReasoningField: "reasoning_content", Grammar: "llamacpp", BudgetField: "thinking_budget_tokens", StreamFields: `"timings_per_token":true`,
		IgnoresSuffix: true,
	},
	inspect: inspectLlama,
	count:   countByTemplate,
	metrics: map[string]metricRole{
		"llamacpp:requests_processing":    runningRequests,
		"llamacpp:requests_deferred":      waitingRequests,
		"llamacpp:n_decode_total":         workCounter,
		"llamacpp:tokens_predicted_total": outputCounter,
	},
}

func llamaArgs(l Launch) []string {
	args := []string{"--model", l.Weights, "--alias", l.Spec.Name, "--host", l.Socket, "--jinja", "--metrics"}
	// When the number of slots is given, each has a window of its own, so requests cannot run each other out of room.
	slots, tokens := llamaWindows(l.Spec, func() int64 { return trainedWindow(l.Weights) })
	embeddingArgs, tokens := llamaEmbeddingArgs(l, slots, tokens)
	args = append(args, embeddingArgs...)
	if !l.Spec.HasFlag(llamaSlotFlags...) {
		args = append(args, "--parallel", strconv.Itoa(slots))
	}
	if tokens > 0 && !l.Spec.HasFlag(llamaContextFlags...) {
		args = append(args, "--ctx-size", strconv.FormatInt(tokens, 10))
	}
	return args
}

// explainLlamaExit blames weights that we could not read either, since
// llama-server can exit before it has written its reason.
func explainLlamaExit(exit Exit, plain error) error {
	if exit.HadLoaded || exit.Footprint.Weights > 0 {
		return plain
	}
	return failure.Errorf(failure.DamagedWeights, "%s (the file cannot be read as GGUF); it %w", damagedWeights, plain)
}

func inspectLlama(ctx context.Context, c *Client, f *Facts) error {
	props, err := c.Ask(ctx, "/props", nil)
	f.ContextTokens = cmp.Or(props.Get("default_generation_settings.n_ctx").Int(), f.ContextTokens)
	f.Concurrency = int(props.Get("total_slots").Int())
	f.Profile.Vision = props.Get("modalities.vision").Bool()
	useTemplate(&f.Profile, chattemplate.New(cmp.Or(props.Get("chat_template_tool_use").Str, props.Get("chat_template").Str)))

	// Its host cache is on unless a flag turns it off.
	l := c.Launch
	f.HostCache = f.HostCache || !l.HostCache.WritesFlags && l.Spec.FlagValue(llamaCacheFlags...) != "0"
	// Its slots share one cache unless it was told their number, as it is by us.
	if l.Program != "" && !l.Spec.HasFlag("-kvu", "--kv-unified") || f.Concurrency == 1 {
		f.SlotTokens = f.ContextTokens
	}
	if err != nil {
		return err
	}
	if l.Program != "" {
		f.Profile.Task = llamaEmbedding(l).task
	}
	learnInfill(ctx, c, f)
	return addLlamaAdapters(ctx, c, f)
}

// countByTemplate has llama-server render the prompt, and then tokenize it as it would for generation.
func countByTemplate(ctx context.Context, c *Client, chat []byte) (int64, error) {
	limit := min(2*int64(len(chat))+templateBytes, maxAnswerBytes)
	rendered, err := c.fetchUpTo(ctx, "/apply-template", chat, limit)
	if err != nil {
		return 0, err
	}
	prompt := gjson.GetBytes(rendered, "prompt")
	if !prompt.Exists() {
		return 0, ErrNoTokenizer
	}
	return c.tokenize(ctx, fmt.Appendf(nil, `{"add_special":true,"parse_special":true,"content":%s}`, prompt.Raw))
}
