# Launchpad's settings; docs/reference/configuration.md describes them all. Check a change with
# "launchpad config check FILE", and apply it with "systemctl reload launchpad".

# Plain HTTP is served on loopback only. Any other address gets TLS.
listen: 127.0.0.1:8400
state_dir: /var/lib/launchpad

# Days, weeks and months of limits and reports follow this zone.
timezone: UTC

# Dollars per million tokens, for models with no override under Settings > Pricing.
# A cache read costs a tenth of the input rate, unless cache_read_per_million is set.
pricing:
  hosted_defaults:
    input_per_million: "0.15"
    output_per_million: "0.60"

# The longest that a turn should wait for an overloaded GPU. A longer wait means more turns in all.
max_wait: 4m

# While no model is listed below, fetch and serve a small one.
starter_model: true

# default_model: coder    # serves Claude Code's model names; needed with several models
# models:
#   - name: coder
#     engine: vllm
#     source: Qwen/Qwen3-Coder-30B-A3B-Instruct
#     args: [--max-model-len, "131072"]
#   - name: elsewhere
#     engine: attached
#     url: http://127.0.0.1:8000
