# Models that suit coding agents. memory_gb is an estimate: the weights, the
# cache for context_tokens, and the engine's own needs.
#
# With no model configured, Launchpad takes the first starter of its engine
# that fits and that the hub serves.
models:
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
  - name: gpt-oss-20b-gguf
    engine: llamacpp
    source: ggml-org/gpt-oss-20b-GGUF
    context_tokens: 65536
    memory_gb: 18
    about: A capable agent for one consumer GPU.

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
  - name: qwen3-coder-30b
    engine: vllm
    source: Qwen/Qwen3-Coder-30B-A3B-Instruct-FP8
    context_tokens: 131072
    memory_gb: 48
    about: A fast coding agent for one data-centre GPU.
  - name: gpt-oss-120b
    engine: vllm
    source: openai/gpt-oss-120b
    context_tokens: 131072
    memory_gb: 76
    about: A reasoning agent that fills an 80 GB GPU.
