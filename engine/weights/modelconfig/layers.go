package modelconfig

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// maxLayers is above any real model's depth.
const maxLayers = 4096

// Layer says what one layer keeps of a conversation. A layer with neither
// attention nor a state, such as a bare MLP, is the zero Layer.
type Layer struct {
	// KVHeads heads each keep HeadValues numbers for a token, keys and values
	// together. With latent attention (MLA) there is one head, which all the cards repeat.
	KVHeads    int64
	HeadValues int64
	// IndexBytes is what sparse attention keeps for a token, to find it again.
	IndexBytes int64
	// Reach is the number of recent tokens that a sliding window keeps. It is 0 for a layer that keeps all.
	Reach int64
	// Compression, if not 0, says that the layer also keeps one entry for every so many tokens.
	Compression int64
	// StateBytes is the fixed size of a recurrent layer's state, as in Mamba or linear attention.
	StateBytes int64
}

type layerKind int

const (
	fullAttention layerKind = iota
	slidingAttention
	recurrent
	stateless
)

// kindsByName translates the entries of layer_types and the letters of
// hybrid_override_pattern. Any other name is full attention, which takes the most memory.
var kindsByName = map[string]layerKind{
	"sliding_attention": slidingAttention, "chunked_attention": slidingAttention,
	"linear_attention": recurrent, "mamba": recurrent, "M": recurrent,
	"conv": stateless, "mlp": stateless, "moe": stateless, "-": stateless, "E": stateless,
}

func (c Config) layers() []Layer {
	names := c.layerNames()
	count := cmp.Or(c.count("num_hidden_layers", "n_layers", "n_layer", "num_layers"), int64(len(names)))
	if count == 0 || count > maxLayers || c.attention().HeadValues == 0 {
		return nil
	}
	kindOf := c.layerKinds(names)
	templates := map[layerKind]Layer{
		fullAttention:    c.globalAttention(),
		slidingAttention: c.localAttention(),
		recurrent:        {StateBytes: c.stateBytes()},
	}
	compressions := c.compressions(names)
	overrides := c.Get("per_layer_config").Map()
	blocks := c.Get("block_configs.#.attention").Array()

	// The last layers of some models read the cache of earlier ones.
	sharing := min(c.count("num_kv_shared_layers"), count-1)
	layers := make([]Layer, count)
	for i := range int(count - sharing) {
		layers[i] = overridden(templates[kindOf(i)], overrides[strconv.Itoa(i)])
		if len(blocks) == len(layers) {
			layers[i] = c.pruned(layers[i], blocks[i])
		}
		if i < len(compressions) {
			layers[i] = templates[slidingAttention]
			layers[i].Compression = compressions[i]
		}
	}
	return layers
}

// layerNames returns the file's own name for the kind of each layer, if it lists them.
func (c Config) layerNames() []string {
	var names []string
	for _, name := range c.first("layer_types", "layers_block_type").Array() {
		names = append(names, name.String())
	}
	if len(names) == 0 {
		for _, letter := range c.Get("hybrid_override_pattern").String() {
			names = append(names, string(letter))
		}
	}
	return names
}

// layerKinds returns a function that gives the kind of a layer, by its index.
// Each family has its own way to say which layers have full attention.
func (c Config) layerKinds(names []string) func(int) layerKind {
	// fullEvery makes every period-th layer a full one, starting at offset.
	fullEvery := func(period, offset int64, others layerKind) func(int) layerKind {
		return fullWhere(others, func(i int) bool { return int64(i)%period == offset })
	}
	if len(names) > 0 {
		return func(i int) layerKind { return kindsByName[names[i%len(names)]] }
	}
	if period := c.count("full_attention_interval", "layer_group_size"); period > 0 {
		return fullEvery(period, period-1, recurrent)
	}
	if period := c.count("attn_layer_period"); period > 0 {
		return fullEvery(period, c.count("attn_layer_offset"), recurrent)
	}
	if period := c.count("sliding_window_pattern", "no_rope_layer_interval"); period > 0 {
		return fullEvery(period, period-1, slidingAttention)
	}
	if numbers := integers(c.Get("linear_attn_config.full_attn_layers")); len(numbers) > 0 {
		return fullWhere(recurrent, func(i int) bool { return slices.Contains(numbers, int64(i+1)) })
	}
	if indices := integers(c.Get("full_attn_idxs")); len(indices) > 0 {
		return fullWhere(stateless, func(i int) bool { return slices.Contains(indices, int64(i)) })
	}
	if flags := integers(c.Get("attn_type_list")); len(flags) > 0 {
		return fullWhere(recurrent, func(i int) bool { return flags[i%len(flags)] == 1 })
	}
	if flags := integers(c.Get("hybrid_layer_pattern")); len(flags) > 0 {
		return fullWhere(slidingAttention, func(i int) bool { return flags[i%len(flags)] == 0 })
	}
	if windows := c.Get("sliding_window"); windows.IsArray() && len(windows.Array()) > 0 {
		reaches := integers(windows)
		return fullWhere(slidingAttention, func(i int) bool { return reaches[i%len(reaches)] == 0 })
	}
	// Qwen's files name a window that they do not use, or use only in their upper layers.
	usesWindow := c.Get("use_sliding_window")
	isOff := usesWindow.Exists() && !usesWindow.Bool()
	firstSliding := c.count("max_window_layers")
	return fullWhere(slidingAttention, func(i int) bool { return isOff || int64(i) < firstSliding })
}

func fullWhere(others layerKind, isFull func(int) bool) func(int) layerKind {
	return func(i int) layerKind {
		if isFull(i) {
			return fullAttention
		}
		return others
	}
}

func integers(list gjson.Result) []int64 {
	var numbers []int64
	for _, entry := range list.Array() {
		numbers = append(numbers, asCount(entry))
	}
	return numbers
}
