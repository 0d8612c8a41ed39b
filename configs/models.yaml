# Models that suit coding agents. Launchpad recommends the first that fits the
# box and is no starter, so the strongest come first. That order is a judgement,
# and was not measured. The flags follow github.com/vllm-project/recipes.
#
# memory_gb is an estimate for all the cards together: the weights, the cache for
# context_tokens, and the engine's own needs. gpus lists the numbers of cards that
# the model can be split over, and is 1 if left out. compute_capability is the
# oldest generation of GPU that its kernels run on, and then perhaps the newest.
models:
  - name: glm-5.3
    engine: vllm
    source: zai-org/GLM-5.3
    args: [--kv-cache-dtype, fp8, --spec-method, mtp, --spec-tokens, "5"]
    gpus: [8]
    compute_capability: [9.0, 10.3]
    context_tokens: 131072
    memory_gb: 893
    about: The strongest here, with 743B parameters. It needs eight H200s or better.
  - name: glm-5.3-flash
    engine: vllm
    source: zai-org/GLM-5.3-Flash
    args: [--no-enable-flashinfer-autotune, --spec-method, mtp, --spec-tokens, "5"]
    gpus: [4, 8]
    compute_capability: [9.0, 10.3]
    context_tokens: 131072
    memory_gb: 386
    about: A 321B agent that sees images, for four H200s or eight H100s.
  - name: qwen3.8-flash-next
    engine: vllm
    source: Qwen/Qwen3.8-Flash-Next-FP8
    args: [--enable-expert-parallel, --moe-backend, triton, --no-enable-flashinfer-autotune,
      --max-num-seqs, "256", --spec-method, mtp, --spec-tokens, "3"]
    gpus: [2, 4, 8]
    compute_capability: [9.0]
    context_tokens: 131072
    memory_gb: 250
    about: A fast 176B agent that sees images, for two H200s or four H100s.
  - name: qwen3.8-27b
    engine: vllm
    source: Qwen/Qwen3.8-27B-FP8
    args: [--kv-cache-dtype, fp8, --spec-method, mtp, --spec-tokens, "3"]
    gpus: [1, 2]
    compute_capability: [8.9]
    context_tokens: 131072
    memory_gb: 42
    about: A strong agent that sees images, for one data-centre GPU or two consumer ones.
  - name: qwen3.8-27b-int4
    engine: vllm
    source: RedHatAI/Qwen3.8-27B-INT4
    args: [--spec-method, mtp, --spec-tokens, "3"]
    gpus: [1, 2]
    compute_capability: [8.0]
    context_tokens: 65536
    memory_gb: 30
    about: The same in four bits, for a 32 GB card or an older one.
  - name: qwen3.8-27b-gguf
    engine: llamacpp
    source: ggml-org/Qwen3.8-27B-GGUF:Q4_K_M
    args: [--cache-type-k, q8_0, --cache-type-v, q8_0, --temp, "1.0", --top-p, "0.95", --top-k, "20"]
    context_tokens: 65536
    max_concurrency: 1
    memory_gb: 23
    about: The same for one person on a 24 GB card, without images.
  - name: gpt-oss-120b
    engine: vllm
    source: openai/gpt-oss-120b
    gpus: [1, 2]
    compute_capability: [8.0]
    context_tokens: 131072
    memory_gb: 76
    about: A fast reasoning agent that fills an 80 GB GPU.
  - name: qwen3-coder-30b
    engine: vllm
    source: Qwen/Qwen3-Coder-30B-A3B-Instruct-FP8
    gpus: [1, 2]
    compute_capability: [8.0]
    context_tokens: 131072
    memory_gb: 48
    about: An older coding agent that does not reason, and is fast on one data-centre GPU.
  - name: gpt-oss-20b-gguf
    engine: llamacpp
    source: ggml-org/gpt-oss-20b-GGUF:MXFP4
    context_tokens: 65536
    memory_gb: 18
    about: A small, fast agent for one consumer GPU.

  # With no model configured, Launchpad takes the first starter of its engine
  # that fits and that the hub serves.
  - name: qwen3-1.7b
    engine: llamacpp
    source: Qwen/Qwen3-1.7B-GGUF:Q8_0
    context_tokens: 32768
    max_concurrency: 1
    memory_gb: 6
    starter: true
    about: Calls tools and reasons, and is small enough for a CPU.
  - name: smollm2-135m
    engine: llamacpp
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    context_tokens: 8192
    memory_gb: 1
    starter: true
    about: Shows that everything works, but calls no tools and has only an 8k window.
  - name: qwen3-4b
    engine: vllm
    source: Qwen/Qwen3-4B-Instruct-2507
    memory_gb: 15
    context_tokens: 32768
    starter: true
    about: Calls tools well for its size.
  - name: qwen2.5-1.5b
    engine: vllm
    source: Qwen/Qwen2.5-1.5B-Instruct
    context_tokens: 32768
    memory_gb: 6
    starter: true
    about: Calls tools, and fits a small GPU.
  - name: smollm2-135m
    engine: vllm
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    context_tokens: 8192
    memory_gb: 2
    starter: true
    about: Shows that everything works, but calls no tools and has only an 8k window.
