package engine

import (
	"slices"
	"strconv"
	"strings"

	"launchpad/internal/base/problem"
)

// Engines have many flags and variables that load code or write files, and gain
// more with each release. So only those known to do neither are listed.
var (
	tuningFlags = map[string][]string{
		VLLM: strings.Fields(`--max-model-len --max-num-seqs --max-num-batched-tokens --gpu-memory-utilization
			--tensor-parallel-size -tp --pipeline-parallel-size -pp --data-parallel-size -dp --enable-expert-parallel
			--dtype --kv-cache-dtype --quantization --block-size --cpu-offload-gb --enforce-eager --seed
			--enable-prefix-caching --no-enable-prefix-caching --enable-chunked-prefill --async-scheduling
			--tool-call-parser --reasoning-parser --limit-mm-per-prompt --language-model-only --runner`),
		SGLang: strings.Fields(`--context-length --max-running-requests --max-total-tokens --chunked-prefill-size
			--mem-fraction-static --tp-size --tensor-parallel-size --pp-size --dp-size --ep-size
			--dtype --kv-cache-dtype --quantization --page-size --schedule-policy --attention-backend --random-seed
			--tool-call-parser --reasoning-parser --is-embedding`),
		LlamaCpp: strings.Fields(`-c --ctx-size -np --parallel -b --batch-size -ub --ubatch-size -t --threads -tb --threads-batch
			-ngl --gpu-layers --n-gpu-layers -sm --split-mode -ts --tensor-split -cmoe --cpu-moe -ncmoe --n-cpu-moe
			-fa --flash-attn -ctk --cache-type-k -ctv --cache-type-v -cram --cache-ram --cache-reuse --swa-full
			--mlock --no-mmap -fit --fit -fitt --fit-target -fitc --fit-ctx -mm --mmproj --embedding --embeddings --pooling
			--rope-scaling --rope-scale --rope-freq-base --rope-freq-scale --yarn-orig-ctx
			-s --seed --temp --top-k --top-p --min-p --repeat-penalty --presence-penalty
			-rea --reasoning --reasoning-format --reasoning-budget --chat-template-kwargs`),
	}
	tuningVariables = []string{"HF_TOKEN", "HF_HUB_OFFLINE", "OMP_NUM_THREADS", "VLLM_ALLOW_LONG_MAX_MODEL_LEN"}
)

// ValidateUntrusted is Validate for a Spec that is not from the config file. It
// also refuses whatever would let its author run a program of their choice.
func (s Spec) ValidateUntrusted() error {
	const fileOnly = "can be set only in the config file, since it could run any program"
	switch {
	case s.Engine == Command:
		return problem.Invalid("engine", "command %s", fileOnly)
	case s.Binary != "":
		return problem.Invalid("binary", fileOnly)
	}
	if err := s.Validate(); err != nil {
		return err
	}
	for _, entry := range s.Env {
		if name, _, _ := strings.Cut(entry, "="); !slices.Contains(tuningVariables, name) {
			return problem.Invalid("env", "%s can be set only in the config file; here you can set %s", name, strings.Join(tuningVariables, ", "))
		}
	}
	for _, arg := range s.Args {
		_, notNumber := strconv.ParseFloat(arg, 64)
		if flag := flagName(arg); strings.HasPrefix(arg, "-") && notNumber != nil && !slices.Contains(tuningFlags[s.Engine], flag) {
			return problem.Invalid("args", "%.60s can be set only in the config file; here you can set %s", flag, strings.Join(tuningFlags[s.Engine], " "))
		}
	}
	return nil
}
