// Package modelconfig reads what a safetensors model says of itself, in its
// config.json or in Mistral's params.json. It is the only reader of those files.
// From them it also works out how much KV cache a conversation takes.
package modelconfig

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"
)

// These are the names of the two files.
const (
	FileName        = "config.json"
	MistralFileName = "params.json"
)

// MaxBytes is the size of the largest file that is read. Quantized models list
// every layer in theirs, which then takes a few megabytes.
const MaxBytes = 32 << 20

// Config describes one model. A number is 0 if the file does not give it.
type Config struct {
	// Architectures names the model's classes, such as Qwen3ForCausalLM. Mistral's format has none.
	Architectures []string
	// ModelType is the family of the whole model. TextModelType is that of the
	// language model within it, and is the same unless the model also sees or hears.
	ModelType     string
	TextModelType string
	// MistralFormat is true if the description came from params.json.
	MistralFormat bool
	// Vision is true if the model has an image encoder.
	Vision bool
	// RemoteCode is true if the file points to Python code in the model's repository.
	RemoteCode bool
	// Quantization is the method, such as fp8, or "" for plain weights.
	Quantization string
	// DType is the type of the plain weights, such as bfloat16.
	DType string

	// Window is the longest conversation that the model takes, in tokens.
	Window int64
	// Heads is the number of attention heads, and KVHeads the number of them that have a cache.
	Heads   int64
	KVHeads int64
	// Layers says what each layer keeps of a conversation. It is empty if the file does not tell.
	Layers []Layer
	// MTPLayers is the number of layers that draft tokens for speculation.
	MTPLayers int64

	// sections holds the keys of the language model, of the whole file and of the family's defaults, in that order.
	sections []map[string]gjson.Result
}

// Read reads the description in a model's folder. Of the two files it prefers
// config.json, which names the family. The error wraps fs.ErrNotExist if there is neither.
func Read(dir string) (Config, error) {
	path := filepath.Join(dir, FileName)
	data, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		path = filepath.Join(dir, MistralFileName)
		data, err = readFile(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, fmt.Errorf("%s has no %s or %s: %w", dir, FileName, MistralFileName, fs.ErrNotExist)
	}
	if err != nil {
		return Config{}, err
	}
	config, err := Parse(data)
	if err != nil {
		return Config{}, fmt.Errorf("read %s: %w", path, err)
	}
	return config, nil
}

func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}

// Parse reads the text of either file.
func Parse(data []byte) (Config, error) {
	root, err := parseObject(data)
	if err != nil {
		return Config{}, err
	}
	text := root
	for _, key := range []string{"thinker_config.text_config", "language_config", "llm_config", "text_config"} {
		if nested := root.Get(key); nested.IsObject() {
			text = nested
		}
	}
	c := Config{sections: []map[string]gjson.Result{text.Map(), root.Map()}}
	for _, name := range root.Get("architectures").Array() {
		c.Architectures = append(c.Architectures, name.String())
	}
	c.ModelType = root.Get("model_type").String()
	c.TextModelType = c.Get("model_type").String()
	c.sections = append(c.sections, gjson.Parse(familyDefaults[c.TextModelType]).Map())
	c.MistralFormat = root.Get("dim").Exists() && root.Get("n_kv_heads").Exists()
	c.Vision = c.first("vision_config", "vision_encoder", "multimodal.vision_encoder_args", "thinker_config.vision_config").IsObject()
	c.RemoteCode = root.Get("auto_map").IsObject()
	c.Quantization = c.first("quantization_config.quant_method", "quantization.quant_method", "quantization.qformat_weight").String()
	c.DType = c.first("dtype", "torch_dtype").String()

	c.Window = c.window()
	c.Heads = c.count("num_attention_heads", "n_heads", "n_head")
	c.KVHeads = c.kvHeads()
	c.MTPLayers = c.count("num_nextn_predict_layers", "mtp_num_hidden_layers", "num_mtp_modules")
	c.Layers = c.layers()
	return c, nil
}
