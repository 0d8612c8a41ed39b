package modelconfig

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func mustParse(t *testing.T, text string) Config {
	t.Helper()
	c, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEachKindOfAttentionTakesItsOwnShareOfTheCache(t *testing.T) {
	const tokens = 100_000
	const gqa = `"num_hidden_layers":32,"num_attention_heads":32,"num_key_value_heads":8,"hidden_size":4096`
	const gqaToken = 8 * 2 * 128 * 2 // One layer has 8 heads of 128 keys and values, at 2 bytes.
	const sliding = 1024 + batchTokens
	for name, c := range map[string]struct {
		file  string
		cards int64
		want  uint64
	}{
		"grouped queries":       {`{` + gqa + `}`, 1, 32 * gqaToken * tokens},
		"split over cards":      {`{` + gqa + `}`, 4, 32 * gqaToken / 4 * tokens},
		"more cards than heads": {`{` + gqa + `}`, 16, 32 * gqaToken / 8 * tokens},
		"no groups":             {`{"n_layer":12,"n_head":12,"n_embd":768}`, 1, 12 * 768 * 2 * 2 * tokens},
		"a head size of its own": {`{"text_config":{` + gqa + `,"head_dim":64},"vision_config":{"num_hidden_layers":3}}`, 1,
			32 * gqaToken / 2 * tokens},
		"latent, which every card repeats": {`{"num_hidden_layers":61,"num_attention_heads":128,"kv_lora_rank":512,"qk_rope_head_dim":64}`, 8,
			61 * 576 * 2 * tokens},
		"latent with an index": {`{"num_hidden_layers":61,"num_attention_heads":128,"kv_lora_rank":512,"qk_rope_head_dim":64,"index_head_dim":128}`, 8,
			61 * (576*2 + 132) * tokens},
		"all sliding":         {`{` + gqa + `,"sliding_window":1024}`, 1, 32 * gqaToken * sliding},
		"a window, not used":  {`{` + gqa + `,"sliding_window":1024,"use_sliding_window":false}`, 1, 32 * gqaToken * tokens},
		"alternating":         {`{` + gqa + `,"sliding_window":1024,"layer_types":["sliding_attention","full_attention"]}`, 1, 16 * gqaToken * (sliding + tokens)},
		"Mistral alternating": {`{"dim":4096,"n_layers":32,"n_heads":32,"n_kv_heads":8,"sliding_window":[null,1024]}`, 1, 16 * gqaToken * (sliding + tokens)},
		"Gemma 3's defaults": {`{"text_config":{"model_type":"gemma3_text","num_hidden_layers":34,"hidden_size":2560,"sliding_window":1024}}`, 1,
			4 * 512 * 2 * (29*sliding + 5*tokens)},
		"Gemma 4's wide heads": {`{"text_config":{"model_type":"gemma4_text","num_hidden_layers":6,"num_attention_heads":32,"num_key_value_heads":16,
			"head_dim":256,"sliding_window":1024,"attention_k_eq_v":true,"num_global_key_value_heads":4}}`, 1, 5*16*512*2*sliding + 4*1024*2*tokens},
		"linear attention": {`{` + gqa + `,"full_attention_interval":4,"linear_num_value_heads":32,"linear_value_head_dim":128,"linear_key_head_dim":128}`, 1,
			8*gqaToken*tokens + 24*2*32*128*128*4},
		"Mamba": {`{"hybrid_override_pattern":"M-M*E","num_attention_heads":32,"num_key_value_heads":8,"head_dim":128,
			"mamba_num_heads":64,"mamba_head_dim":64,"ssm_state_size":128,"time_step_limit":[0.0, Infinity]}`, 1, gqaToken*tokens + 2*2*64*64*128*4},
		"pruned": {`{"num_hidden_layers":2,"num_attention_heads":64,"hidden_size":8192,"num_key_value_heads":null,
			"block_configs":[{"attention":{"n_heads_in_group":8}},{"attention":{"no_op":true}}]}`, 1, gqaToken * tokens},
		"compressed": {`{"num_hidden_layers":3,"num_attention_heads":64,"head_dim":512,"sliding_window":1024,"compress_ratios":[0,4,100]}`, 4,
			512 * 2 * (3*sliding + tokens/4 + tokens/100)},
	} {
		cache := Cache{Layers: mustParse(t, c.file).Layers, ValueBytes: 2, TensorCards: c.cards}
		if got := cache.Bytes(tokens); got != c.want {
			t.Errorf("%s: %d bytes, want %d", name, got, c.want)
		}
	}
}

func TestTheLongestConversationFitsAndOneTokenMoreDoesNot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		cache := Cache{ValueBytes: 2, TensorCards: random.Int64N(8), Layers: []Layer{
			{KVHeads: 1 + random.Int64N(8), HeadValues: 256},
			{KVHeads: 8, HeadValues: 256, Reach: random.Int64N(4096)},
		}}
		bytes := random.Uint64N(1e9)
		tokens := cache.LongestWithin(bytes, 1<<24)
		if cache.Bytes(tokens) > bytes || cache.Bytes(tokens+1) <= bytes {
			t.Fatalf("%+v: %d tokens in %d bytes", cache, tokens, bytes)
		}
	}
}

func TestAModelIsDescribed(t *testing.T) {
	c := mustParse(t, "\ufeff"+`{"architectures":["SeesForConditionalGeneration"],"model_type":"sees","auto_map":{"AutoConfig":"x.Y"},
		"vision_config":{},"quantization_config":{"quant_method":"fp8"},
		"text_config":{"model_type":"sees_text","max_position_embeddings":4096,"rope_scaling":{"type":"linear","factor":4},"mtp_num_hidden_layers":1}}`)
	if c.Architectures[0] != "SeesForConditionalGeneration" || c.ModelType != "sees" || c.TextModelType != "sees_text" ||
		!c.Vision || !c.RemoteCode || c.MistralFormat || c.Quantization != "fp8" || c.Window != 16384 || c.MTPLayers != 1 || len(c.Layers) != 0 {
		t.Errorf("%+v", c)
	}
	if c := mustParse(t, `{"vision_config":null,"max_position_embeddings":8,"rope_scaling":{"rope_type":"yarn","factor":4}}`); c.Vision || c.Window != 8 {
		t.Errorf("%+v", c)
	}
}

func TestAFolderIsReadInEitherFormat(t *testing.T) {
	dir := t.TempDir()
	if _, err := Read(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with neither file: %v", err)
	}
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(MistralFileName, `{"dim":4096,"n_layers":32,"n_heads":32,"n_kv_heads":8,"vision_encoder":{}}`)
	if c, err := Read(dir); err != nil || !c.MistralFormat || !c.Vision || c.Heads != 32 || c.KVHeads != 8 || c.Window != 128_000 {
		t.Errorf("%+v, %v", c, err)
	}
	for _, text := range []string{"", "[]", `{"a":`, "version https://git-lfs", strings.Repeat("[", 1<<20)} {
		write(FileName, text)
		if _, err := Read(dir); err == nil || !strings.Contains(err.Error(), FileName) {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}

func TestAbsurdNumbersGiveNoSmallCache(t *testing.T) {
	for _, file := range []string{
		`{"num_hidden_layers":1e18,"num_attention_heads":8,"head_dim":8}`,
		`{"num_hidden_layers":-4,"num_attention_heads":8,"head_dim":8}`,
		`{"num_hidden_layers":4,"num_attention_heads":0,"hidden_size":8}`,
		`{"num_hidden_layers":4000,"num_attention_heads":6e7,"head_dim":6e7,"sliding_window":[]}`,
	} {
		cache := Cache{Layers: mustParse(t, file).Layers, ValueBytes: 2}
		if cache.Known() && cache.Bytes(1000) < 1e15 {
			t.Errorf("%s: %d bytes", file, cache.Bytes(1000))
		}
	}
}
