package engines

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"launchpad/engine/driver"
	"launchpad/engine/spec"
)

// A sample is a model of one family, and an answer in its syntax.
type sample struct {
	architecture string
	// template has only what tells the family's chat templates from others. Some families have none.
	template string
	// parsers names the tool-call parser, and then any reasoning parser.
	parsers string
	// answer thinks "Plan." if the model can, and calls read_file with the path a.txt.
	// It is empty if the parser cannot be tried without the model's own tokenizer.
	answer string
}

const (
	opensThink   = "{% if add_generation_prompt %}<think>"
	togglesThink = "{% if enable_thinking %}<think>"
	stripsThink  = "{{ content.split('<think>') }}{% if add_generation_prompt %}"

	thought    = "Plan.</think>"
	jsonCall   = `{"name": "read_file", "arguments": {"path": "a.txt"}}`
	llamaCall  = `{"name": "read_file", "parameters": {"path": "a.txt"}}`
	hermesCall = "<tool_call>\n" + jsonCall + "\n</tool_call>"
	function   = "\n<function=read_file>\n<parameter=path>\na.txt\n</parameter>\n</function>\n"
	xmlCall    = "<tool_call>" + function + "</tool_call>"
	glmCall    = "<tool_call>read_file<arg_key>path</arg_key><arg_value>a.txt</arg_value></tool_call>"
	kimiCall   = `<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{"path": "a.txt"}<|tool_call_end|><|tool_calls_section_end|>`
	dsmlInvoke = "\n<｜DSML｜invoke name=\"read_file\">\n<｜DSML｜parameter name=\"path\" string=\"true\">a.txt</｜DSML｜parameter>\n</｜DSML｜invoke>\n"
	v3Call     = "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n```json\n{\"path\": \"a.txt\"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>"
	m3         = "]<]minimax[>["
)

var samples = []sample{
	{"Qwen2ForCausalLM", hermesCall, "hermes", hermesCall},
	{"Qwen3ForCausalLM", hermesCall + togglesThink, "hermes qwen3", "<think>" + thought + hermesCall},
	{"Qwen3MoeForCausalLM", hermesCall + stripsThink, "hermes", hermesCall},
	{"Qwen3MoeForCausalLM", hermesCall + opensThink, "hermes qwen3", thought + hermesCall},
	{"Qwen3MoeForCausalLM", xmlCall, "qwen3_coder", xmlCall},
	{"Qwen3_5MoeForConditionalGeneration", xmlCall + togglesThink, "qwen3_coder qwen3", thought + xmlCall},
	{"Qwen4ExpForConditionalGeneration", xmlCall + togglesThink, "qwen3_coder qwen3", thought + xmlCall},
	{"Qwen4MoeForConditionalGeneration", "", "qwen4 qwen4", thought + xmlCall},
	{"Glm4MoeForCausalLM", glmCall + togglesThink, "glm47 glm47", "<think>" + thought + "\n<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a.txt</arg_value>\n</tool_call>"},
	{"Glm4MoeLiteForCausalLM", glmCall + togglesThink, "glm47 glm47", thought + glmCall},
	{"GlmMoeDsaForCausalLM", glmCall + opensThink, "glm47 glm47", thought + glmCall},
	{"Glm5NextForConditionalGeneration", "", "glm47 glm47", thought + glmCall},
	{"DeepseekV3ForCausalLM", kimiCall, "kimi_k2", kimiCall},
	{"KimiK25ForConditionalGeneration", kimiCall + opensThink, "kimi_k2 kimi_k2", thought + kimiCall},
	{"KimiK3ForConditionalGeneration", "", "kimi_k3 kimi_k3", `Plan.<|close|>think<|sep|><|open|>response<|sep|><|close|>response<|sep|><|open|>tools<|sep|><|open|>call tool="read_file" index="1"<|sep|>` +
		`<|open|>argument key="path" type="string"<|sep|>a.txt<|close|>argument<|sep|><|close|>call<|sep|><|close|>tools<|sep|>`},
	{"MiniMaxM2ForCausalLM", "<minimax:tool_call>" + opensThink, "minimax_m2 minimax_m2",
		thought + "<minimax:tool_call>\n<invoke name=\"read_file\">\n<parameter name=\"path\">a.txt</parameter>\n</invoke>\n</minimax:tool_call>"},
	{"MiniMaxM3SparseForConditionalGeneration", m3 + "<tool_call>", "minimax_m3 minimax_m3",
		"<mm:think>Plan.</mm:think>" + m3 + "<tool_call>\n" + m3 + `<invoke name="read_file">` + m3 + "<path>a.txt" + m3 + "</path>" + m3 + "</invoke>\n" + m3 + "</tool_call>"},
	{"DeepseekV3ForCausalLM", v3Call, "deepseek_v3", v3Call},
	{"DeepseekV3ForCausalLM", v3Call + "</think>", "deepseek_v3 deepseek_r1", "<think>" + thought + v3Call},
	{"DeepseekV3ForCausalLM", "<｜tool▁sep｜>" + togglesThink, "deepseek_v31 deepseek_v3",
		thought + `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{"path": "a.txt"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`},
	{"DeepseekV32ForCausalLM", "", "deepseek_v32 deepseek_v3", thought + "\n\n<｜DSML｜function_calls>" + dsmlInvoke + "</｜DSML｜function_calls>"},
	{"DeepseekV4ForCausalLM", "", "deepseek_v4 deepseek_v4", thought + "\n\n<｜DSML｜tool_calls>" + dsmlInvoke + "</｜DSML｜tool_calls>"},
	{"DeepseekV41ForCausalLM", "", "deepseek_v41 deepseek_v41",
		thought + "\n\n<｜DSML｜ calls>\n<｜DSML｜ invoke name=\"read_file\">\n<｜DSML｜ parameter name=\"path\" string=\"true\">a.txt</｜DSML｜ parameter>\n</｜DSML｜ invoke>\n</｜DSML｜ calls>"},
	{"Gemma4ForConditionalGeneration", "<|tool_call>call:", "gemma4 gemma4", `<|channel>thought` + "\n" + `Plan.<channel|><|tool_call>call:read_file{path:<|"|>a.txt<|"|>}<tool_call|>`},
	{"Gemma3ForCausalLM", "<start_function_call>", "functiongemma", "<start_function_call>call:read_file{path:<escape>a.txt<escape>}<end_function_call>"},
	{"NemotronHForCausalLM", xmlCall + togglesThink + "truncate_history_thinking", "qwen3_coder nemotron_v3", thought + xmlCall},
	{"GraniteForCausalLM", xmlCall + togglesThink, "granite_toolcall_parser granite_thinking_parser", thought + xmlCall},
	{"GraniteForCausalLM", "<|tool_call|>", "granite", "<|tool_call|>[" + jsonCall + "]"},
	{"LlamaForCausalLM", "<|start_header_id|>ipython" + llamaCall, "llama3_json", llamaCall},
	{"LlamaForCausalLM", hermesCall, "hermes", hermesCall},
	{"Llama4ForConditionalGeneration", "<|header_start|>" + llamaCall, "llama4_json", llamaCall},
	{"Llama4ForConditionalGeneration", "<|header_start|>[func_name1(parameters)]", "llama4_pythonic", `[read_file(path="a.txt")]`},
	{"Mistral3ForConditionalGeneration", "[TOOL_CALLS][THINK]", "mistral mistral", `[THINK]Plan.[/THINK][TOOL_CALLS]read_file[ARGS]{"path": "a.txt"}`},
	{"MistralForCausalLM", "[TOOL_CALLS]", "mistral", "[TOOL_CALLS][" + jsonCall + "]"},
	{"SeedOssForCausalLM", "<seed:tool_call>" + function, "seed_oss seed_oss", "<seed:think>Plan.</seed:think><seed:tool_call>" + function + "</seed:tool_call>"},
	{"ZayaForCausalLM", "<zyphra_tool_call>" + function, "zaya zaya", thought + "<zyphra_tool_call>" + function + "</zyphra_tool_call>"},
	{"Step3p7ForConditionalGeneration", xmlCall + opensThink, "step3p5 step3p5", thought + xmlCall},
	{"Step5ForCausalLM", xmlCall + opensThink, "step5 step5", thought + xmlCall},
	{"MiMoV2FlashForCausalLM", xmlCall + togglesThink, "mimo mimo", "<think>" + thought + "<tool_call><function=read_file><parameter=path>a.txt</parameter></function></tool_call>"},
	{"BailingMoeV3ForCausalLM", glmCall + togglesThink, "ling3 ling3", thought + glmCall},
	{"LagunaForCausalLM", glmCall + togglesThink, "poolside_v1 poolside_v1", thought + glmCall},
	{"LlamaForCausalLM", `<function name="f"><param name="p">`, "minicpm5", `<function name="read_file"><param name="path">a.txt</param></function>`},
	{"Lfm2ForCausalLM", "<|tool_call_start|>", "lfm2", `<|tool_call_start|>[read_file(path="a.txt")]<|tool_call_end|>`},
	{"LongcatFlashForCausalLM", "<longcat_tool_call>", "longcat", "<longcat_tool_call>" + jsonCall + "</longcat_tool_call>"},
	{"ApertusForCausalLM", "<|tools_prefix|>", "apertus", `<|tools_prefix|>[{"read_file": {"path": "a.txt"}}]<|tools_suffix|>`},
	{"Olmo3ForCausalLM", "<function_calls>", "olmo3", `<function_calls>read_file(path="a.txt")</function_calls>`},
	{"GptOssForCausalLM", "<|channel|>", "openai openai_gptoss", ""},
	{"InklingForCausalLM", "", "inkling inkling", ""},
	{"ErgoForCausalLM", "", "ergo ergo", ""},
	{"BeamForCausalLM", "<|channel|>", "beam beam", ""},
	{"MuseSparkForConditionalGeneration", "", "muse muse", ""},
	{"MuseGlimmerForCausalLM", "", "muse_glimmer muse_glimmer", ""},
	{"HYV3ForCausalLM", glmCall, "hy_v3 hy_v3", ""},
	{"HYV4ForCausalLM", glmCall, "hy_v4 hy_v4", ""},
	{"K2HorizonForCausalLM", "<ifm|tool_call>", "k2_horizon k2_horizon", ""},
	// A distilled model has its teacher's template, without the tokens for its calls.
	{"Qwen2ForCausalLM", v3Call + "</think>" + opensThink, "hermes qwen3", thought + hermesCall},
}

// chosenParsers returns those that vLLM is started with, for a model in a folder whose name tells nothing.
func (s sample) chosenParsers(t *testing.T) (tools, reasoning string) {
	t.Helper()
	dir := t.TempDir()
	files := map[string]string{
		"config.json": fmt.Sprintf(`{"architectures":[%q]}`, s.architecture), "chat_template.jinja": s.template, "model.safetensors": "",
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	vllm := driver.Named(driver.VLLM)
	model := spec.Spec{Engine: driver.VLLM, Source: dir}
	argv, _ := vllm.CommandLine(driver.Launch{Spec: model, Checkpoint: vllm.ReadCheckpoint(t.Context(), dir, model)})
	started := spec.Spec{Args: argv}
	return started.FlagValue("--tool-call-parser"), started.FlagValue("--reasoning-parser")
}

func TestParsersAreChosenByAModelsFiles(t *testing.T) {
	for _, s := range samples {
		if tools, reasoning := s.chosenParsers(t); tools+" "+reasoning != s.parsers && tools+reasoning != s.parsers {
			t.Errorf("%s with %q: want %s, got %s %s", s.architecture, s.template, s.parsers, tools, reasoning)
		}
	}
}
