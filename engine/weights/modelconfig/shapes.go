package modelconfig

// This file works out the size of each kind of layer.

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"
)

// attention returns an ordinary attention layer of the model.
func (c Config) attention() Layer {
	if rank := c.count("kv_lora_rank"); rank > 0 {
		return Layer{KVHeads: 1, HeadValues: rank + c.count("qk_rope_head_dim")}
	}
	if c.Heads == 0 {
		return Layer{}
	}
	keyValues := cmp.Or(c.count("head_dim", "kv_channels"), c.count("hidden_size", "dim", "n_embd", "d_model")/c.Heads)
	if c.first("compress_ratios", "compress_rates").Exists() {
		return Layer{KVHeads: 1, HeadValues: keyValues} // DeepSeek V4's keys are also its values.
	}
	return Layer{KVHeads: c.KVHeads, HeadValues: keyValues + cmp.Or(c.count("v_head_dim"), keyValues)}
}

// globalAttention returns a layer that keeps every token.
func (c Config) globalAttention() Layer {
	layer := c.attention()
	if size := c.count("global_head_dim"); size > 0 {
		layer.HeadValues = 2 * size
	}
	if heads := c.count("num_global_key_value_heads"); heads > 0 && c.Get("attention_k_eq_v").Bool() {
		layer.KVHeads = heads
	}
	if size := c.count("index_head_dim", "indexer_head_dim"); size > 0 {
		// An index key has a byte for each value and a 4-byte scale. Some models pool several tokens into one key.
		layer.IndexBytes = (size + 4) / cmp.Or(c.count("index_kpool", "indexer_compress_ratio"), 1)
	}
	return layer
}

// localAttention returns a layer with a sliding window. If the file names no window, it keeps every token.
func (c Config) localAttention() Layer {
	reaches := append(integers(c.Get("sliding_window")), c.count("attention_chunk_size", "sliding_window_size"))
	reach := slices.Max(reaches)
	if reach == 0 {
		return c.globalAttention()
	}
	layer := c.attention()
	layer.Reach = reach
	layer.KVHeads = cmp.Or(c.count("swa_num_key_value_heads"), layer.KVHeads)
	return layer
}

// overridden applies a layer's own entry of per_layer_config.
func overridden(layer Layer, own gjson.Result) Layer {
	if layer.HeadValues == 0 {
		return layer
	}
	layer.KVHeads = cmp.Or(asCount(own.Get("num_key_value_heads")), layer.KVHeads)
	layer.HeadValues = cmp.Or(2*asCount(own.Get("head_dim")), layer.HeadValues)
	return layer
}

// pruned applies a layer's own entry of block_configs, in a model that was cut down from a larger one.
func (c Config) pruned(layer Layer, attention gjson.Result) Layer {
	if attention.Get("no_op").Bool() || attention.Get("replace_with_linear").Bool() {
		return Layer{}
	}
	if group := asCount(attention.Get("n_heads_in_group")); group > 0 {
		layer.KVHeads = c.Heads / group
	}
	return layer
}

// compressions returns each layer's Compression, for a model that compresses its history.
func (c Config) compressions(names []string) []int64 {
	if ratios := c.Get("compress_ratios"); ratios.IsArray() {
		return integers(ratios)
	}
	rates := c.Get("compress_rates").Map()
	if len(rates) == 0 {
		return nil
	}
	var ratios []int64
	for _, name := range names {
		ratios = append(ratios, asCount(rates[name]))
	}
	return ratios
}

// stateBytes returns the size of one recurrent layer's state. Engines may keep
// it in 32 bits. The state of its convolution is about a fiftieth of that, and is left out.
func (c Config) stateBytes() int64 {
	const valueBytes = 4
	hidden := c.count("hidden_size", "dim")
	var values float64
	switch {
	case c.count("linear_num_value_heads") > 0: // This is Gated DeltaNet.
		values = product(c.count("linear_num_value_heads"), c.count("linear_value_head_dim"), c.count("linear_key_head_dim"))
	case c.count("linear_num_heads", "linear_attn_config.num_heads") > 0: // This is Kimi Delta Attention.
		size := c.count("linear_head_dim", "linear_attn_config.head_dim")
		values = product(c.count("linear_num_heads", "linear_attn_config.num_heads"), size, size)
	case c.count("mamba_num_heads") > 0:
		values = product(c.count("mamba_num_heads"), c.count("mamba_head_dim"), c.count("ssm_state_size"))
	case c.count("mamba_d_state") > 0:
		values = product(cmp.Or(c.count("mamba_expand"), 2), hidden, c.count("mamba_d_state"))
	default: // Plain linear attention keeps a square for each head.
		size := c.count("head_dim")
		values = product(c.Heads, size, size)
	}
	return int64(min(values*valueBytes, maxCacheBytes))
}

// product multiplies in floating point, which a file's absurd numbers cannot overflow.
func product(factors ...int64) float64 {
	result := 1.0
	for _, factor := range factors {
		result *= float64(factor)
	}
	return result
}
