package modelconfig

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// maxCount is above any real model's window or width. A larger number counts as not given.
const maxCount = 1 << 26

// familyDefaults holds the values that a family's files leave out, because
// Transformers supplies them.
var familyDefaults = map[string]string{
	"gemma2": `{"sliding_window_pattern": 2}`,
	"gemma3_text": `{"sliding_window_pattern": 6, "num_attention_heads": 8, "num_key_value_heads": 4, "head_dim": 256,
		"max_position_embeddings": 131072}`,
	"gemma4_text": `{"sliding_window_pattern": 6, "global_head_dim": 512}`,
	"cohere2":     `{"sliding_window_pattern": 4}`,
	"llama4_text": `{"no_rope_layer_interval": 4}`,
}

// pythonNumber finds the values that Python writes and reads, but JSON lacks.
var pythonNumber = regexp.MustCompile(`([:,\[]\s*)(?:-?Infinity|NaN)\b`)

func parseObject(data []byte) (gjson.Result, error) {
	if len(data) > MaxBytes {
		return gjson.Result{}, fmt.Errorf("it is larger than %d MiB", MaxBytes>>20)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if bytes.Contains(data, []byte("Infinity")) || bytes.Contains(data, []byte("NaN")) { // The search is slow on a large file.
		data = pythonNumber.ReplaceAll(data, []byte("${1}null"))
	}
	value := jsontext.Value(data)
	if !value.IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) || value.Kind() != '{' {
		return gjson.Result{}, errors.New("it is not a JSON object")
	}
	return gjson.ParseBytes(data), nil
}

// Get returns the value of a key, or of a path of keys joined by dots. It looks in the language model's own
// section first, and then at the top of the file.
func (c Config) Get(path string) gjson.Result {
	key, rest, isNested := strings.Cut(path, ".")
	for _, section := range c.sections {
		value := section[key]
		if isNested {
			value = value.Get(rest)
		}
		if value.Type != gjson.Null {
			return value
		}
	}
	return gjson.Result{}
}

// first returns the value of the first of the paths that has one.
func (c Config) first(paths ...string) gjson.Result {
	for _, path := range paths {
		if value := c.Get(path); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// count returns the first of the paths that holds a plausible positive number, or 0.
func (c Config) count(paths ...string) int64 {
	for _, path := range paths {
		if n := asCount(c.Get(path)); n > 0 {
			return n
		}
	}
	return 0
}

func asCount(value gjson.Result) int64 {
	if value.Type != gjson.Number || value.Num < 1 || value.Num > maxCount {
		return 0
	}
	return value.Int()
}

func (c Config) kvHeads() int64 {
	if c.Get("multi_query").Bool() && !c.Get("new_decoder_architecture").Bool() {
		return 1
	}
	heads := c.count("num_key_value_heads", "n_kv_heads", "num_kv_heads", "n_head_kv", "multi_query_group_num", "num_attention_groups")
	return cmp.Or(heads, c.Heads)
}

// window follows vLLM, which takes the least of several keys and stretches it by some kinds of RoPE scaling.
func (c Config) window() int64 {
	var lengths []int64
	for _, key := range []string{"max_position_embeddings", "n_positions", "max_seq_len", "seq_length", "max_sequence_length"} {
		if n := c.count(key); n > 0 {
			lengths = append(lengths, n)
		}
	}
	if len(lengths) == 0 && c.MistralFormat {
		return 128_000
	}
	if len(lengths) == 0 {
		return 0
	}
	window := cmp.Or(c.count("model_max_length"), slices.Min(lengths))
	rope := c.first("rope_parameters", "rope_scaling")
	kind := cmp.Or(rope.Get("rope_type").String(), rope.Get("type").String())
	alreadyStretched := c.TextModelType == "gemma3_text"
	if (kind == "linear" || kind == "dynamic") && !alreadyStretched {
		return min(window*max(asCount(rope.Get("factor")), 1), maxCount)
	}
	return window
}
