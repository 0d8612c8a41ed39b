package driver

// A family is a group of models that write tool calls and reasoning in one syntax.
type family struct {
	// tools and reasoning name vLLM's parsers. SGLang chooses its own.
	tools, reasoning string
	// efforts lists the levels of a model whose template does not tell them.
	efforts []string

	// markers are texts that are all in the family's chat templates.
	markers []string
	// models are parts of the names in its config.json, of which one must be found.
	models []string
	// match says which of the two decide.
	match match
	// guessed is set on a family that was chosen although the template lacks its markers.
	guessed bool
}

type match int

const (
	// byTemplate goes by the markers, and by the models only if no family's markers
	// are found. A model that was tuned to another syntax is then known by that.
	byTemplate match = iota
	// byModel is for models whose prompts the engine writes without a template, or whose templates look like others'.
	byModel
	// byBoth needs the markers and the model.
	byBoth
)

// thinkTags stands for the parser of reasoning between <think> and </think>, if the template shows that the model thinks.
const thinkTags = "<think>"

// families are tried in order. test/engines puts each one's syntax through vLLM's real parsers.
var families = []family{
	{tools: "openai", reasoning: "openai_gptoss", match: byModel, models: []string{"GptOss"}, efforts: []string{"low", "medium", "high"}},
	{tools: "qwen4", reasoning: "qwen4", match: byModel, models: []string{"Qwen4Moe"}},
	{tools: "deepseek_v41", reasoning: "deepseek_v41", match: byModel, models: []string{"DeepseekV41"}, efforts: []string{"low", "high", "xhigh", "max"}},
	{tools: "deepseek_v4", reasoning: "deepseek_v4", match: byModel, models: []string{"DeepseekV4"}, efforts: []string{"low", "high", "max"}},
	{tools: "kimi_k3", reasoning: "kimi_k3", match: byModel, models: []string{"KimiK3"}, efforts: []string{"low", "high", "max"}},
	{tools: "inkling", reasoning: "inkling", match: byModel, models: []string{"Inkling"}},
	{tools: "ergo", reasoning: "ergo", match: byModel, models: []string{"ErgoFor"}},
	{tools: "beam", reasoning: "beam", match: byModel, models: []string{"BeamFor"}},
	{tools: "muse", reasoning: "muse", match: byModel, models: []string{"MuseSpark"}},
	{tools: "muse_glimmer", reasoning: "muse_glimmer", match: byModel, models: []string{"MuseGlimmer"}},
	{tools: "hy_v4", reasoning: "hy_v4", match: byModel, models: []string{"HYV4"}},
	{tools: "hy_v3", reasoning: "hy_v3", match: byModel, models: []string{"HYV3"}},
	{tools: "poolside_v1", reasoning: "poolside_v1", match: byModel, models: []string{"Laguna"}},
	{tools: "step5", reasoning: "step5", match: byModel, models: []string{"Step5"}},
	{tools: "step3p5", reasoning: "step3p5", match: byModel, models: []string{"Step3p5", "Step3p7"}},
	{tools: "mimo", reasoning: "mimo", match: byModel, models: []string{"MiMoV2"}},

	{tools: "kimi_k2", reasoning: "kimi_k2", markers: []string{"<|tool_calls_section_begin|>", "<think>"}, models: []string{"KimiK25"}},
	{tools: "kimi_k2", markers: []string{"<|tool_calls_section_begin|>"}, models: []string{"KimiK2"}},
	{tools: "minimax_m3", reasoning: "minimax_m3", markers: []string{"]<]minimax[>["}, models: []string{"MiniMaxM3"}},
	{tools: "minimax_m2", reasoning: "minimax_m2", markers: []string{"minimax:tool_call>"}, models: []string{"MiniMaxM2"}},
	{tools: "gemma4", reasoning: "gemma4", markers: []string{"<|tool_call>"}, models: []string{"Gemma4"}},
	{tools: "functiongemma", markers: []string{"<start_function_call>"}},
	{tools: "seed_oss", reasoning: "seed_oss", markers: []string{"<seed:tool_call>"}, models: []string{"SeedOss"}},
	{tools: "zaya", reasoning: "zaya", markers: []string{"<zyphra_tool_call>"}},
	{tools: "k2_horizon", reasoning: "k2_horizon", markers: []string{"<ifm|tool_call>"}},
	{tools: "lfm2", markers: []string{"<|tool_call_start|>"}, models: []string{"Lfm2"}},
	{tools: "minicpm5", reasoning: thinkTags, markers: []string{"<function name=", "<param name="}},
	{tools: "longcat", markers: []string{"<longcat_tool_call>"}},
	{tools: "apertus", markers: []string{"<|tools_prefix|>"}},
	{tools: "ling3", reasoning: "ling3", match: byBoth, markers: []string{"<arg_key>"}, models: []string{"BailingMoeV3"}},
	{tools: "glm47", reasoning: "glm47", markers: []string{"<tool_call>", "<arg_key>"}, models: []string{"Glm4Moe", "Glm4vMoe", "GlmMoeDsa", "Glm5"}},
	{tools: "mistral", reasoning: "mistral", markers: []string{"[TOOL_CALLS]", "[THINK]"}},
	{tools: "mistral", markers: []string{"[TOOL_CALLS]"}, models: []string{"Mistral3", "Ministral3", "MistralLarge"}},

	{tools: "deepseek_v32", reasoning: "deepseek_v3", markers: []string{"DSML", "function_calls>"}, models: []string{"DeepseekV32"}},
	// Smaller models were distilled with these templates, but lack the tokens that the parsers need.
	{tools: "deepseek_v3", reasoning: "deepseek_r1", match: byBoth, markers: []string{"<｜tool▁sep｜>", "```json", "</think>"}, models: []string{"DeepseekV3"}},
	{tools: "deepseek_v3", match: byBoth, markers: []string{"<｜tool▁sep｜>", "```json"}, models: []string{"DeepseekV3"}},
	{tools: "deepseek_v31", reasoning: "deepseek_v3", match: byBoth, markers: []string{"<｜tool▁sep｜>"}, models: []string{"DeepseekV3"}},

	{tools: "llama4_pythonic", markers: []string{"<|header_start|>", "[func_name1("}},
	{tools: "llama4_json", markers: []string{"<|header_start|>", "parameters"}, models: []string{"Llama4"}},
	{tools: "llama3_json", markers: []string{"<|start_header_id|>", "ipython", "parameters"}},
	{tools: "olmo3", reasoning: thinkTags, match: byBoth, markers: []string{"<function_calls>"}, models: []string{"Olmo3"}},

	{tools: "granite_toolcall_parser", reasoning: "granite_thinking_parser", match: byBoth, markers: []string{"<function="}, models: []string{"Granite"}},
	{tools: "qwen3_coder", reasoning: "nemotron_v3", markers: []string{"<function=", "truncate_history_thinking"}, models: []string{"NemotronH"}},
	{tools: "qwen3_coder", reasoning: thinkTags, markers: []string{"<function=", "<parameter="}, models: []string{"Qwen3_5", "Qwen4"}},
	{tools: "granite", match: byBoth, markers: []string{"<|tool_call|>"}, models: []string{"Granite"}},
	{tools: "hermes", reasoning: thinkTags, markers: []string{"<tool_call>"}, models: []string{"Qwen"}},
}

// mistralFamily is for any model whose prompts Mistral's own library writes.
var mistralFamily = family{tools: "mistral", reasoning: "mistral"}

// family returns the model's family. Its tools are "" if the syntax is not known.
func (c Checkpoint) family() family {
	found := c.findFamily()
	if found.reasoning == thinkTags {
		// The parser takes a whole answer for reasoning if the model does not think.
		found.reasoning = ""
		if c.Template.Thinks() {
			found.reasoning = "qwen3"
		}
	}
	return found
}

func (c Checkpoint) findFamily() family {
	if c.MistralTokenizer {
		return mistralFamily
	}
	for _, f := range families {
		hasMarkers := f.match == byModel || c.Template.Has(f.markers...)
		isModel := f.match == byTemplate || c.isModel(f.models...)
		if hasMarkers && isModel {
			return f
		}
	}
	for _, f := range families {
		if f.match == byTemplate && c.isModel(f.models...) {
			f.guessed = true
			return f
		}
	}
	if c.Config.MistralFormat {
		return mistralFamily
	}
	return family{reasoning: thinkTags}
}
