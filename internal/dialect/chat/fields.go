package chat

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"launchpad/internal/dialect/span"
)

func set(names string) map[string]bool {
	s := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		s[name] = true
	}
	return s
}

// The members that we read and write ourselves, or leave out as harmless.
var (
	requestFields = set(`model messages stream stream_options max_tokens max_completion_tokens n temperature top_p stop
		tools tool_choice parallel_tool_calls response_format json_schema reasoning_effort chat_template_kwargs functions function_call
		user safety_identifier prompt_cache_key store metadata service_tier`)
	messageFields = set(`role content refusal reasoning reasoning_content tool_calls tool_call_id function_call audio`)
	callFields    = set(`id type index function`)
)

// controls are the fields of vLLM, SGLang, llama.cpp and Ollama that could lift
// the output cap, multiply the work, change how usage is reported, or reach
// what other clients have cached.
var controls = set(`
	num_predict min_tokens min_new_tokens ignore_eos
	best_of use_beam_search beam_width num_beams num_return_sequences length_penalty early_stopping
	echo prompt_logprobs logprob_token_ids logprob_start_len token_ids_logprob top_logprobs_num post_sampling_probs
	cache_salt extra_key cache_prompt id_slot slot_id session_params session_id skip_reading_prefix_cache
	priority rid request_id id_task routing_key data_parallel_rank routed_dp_rank custom_labels
	chat_template chat_template_content_format documents prompt input_ids prompt_token_ids prompt_embeds input_embeds
	truncate_prompt_tokens truncation_side min_dynamic_patch
	vllm_xargs extra_args extra_body sampling_params custom_params options keep_alive num_ctx
	logits_processors logits_processor_pattern custom_logit_processor
	timings_per_token include_usage continuous_usage_stats stream_interval response_fields verbose log_metrics no_logs
	images image_data video_data audio_data multimodal_data`)

// controlFamilies are controls that come in many spellings.
var controlFamilies = regexp.MustCompile(
	`^(n_|max_|t_max_|_|lora|speculative|bootstrap_|disagg|mm_|media_|return_(progress|hidden|routed|cached|prompt|meta))|(_transfer_params|_last_n)$|(^|_)(url|uri|path|file)s?$`)

var repeat = regexp.MustCompile(`\{\s*(\d+)\s*,\s*(\d+)\s*\}`)

func (r reading) otherFields(root span.Value) {
	r.ChatFields = r.unknown(root, requestFields)
	for _, name := range [...]string{"functions", "function_call"} {
		if v := root.Get(name); v.Set() {
			r.Fail(v, "is not supported; use tools and tool_choice")
		}
	}
	for _, bounds := range repeat.FindAllSubmatch(root.Get("grammar").Word(), -1) {
		least, _ := strconv.Atoi(string(bounds[1]))
		if most, _ := strconv.Atoi(string(bounds[2])); least > most { // llama.cpp would unroll it for ever
			r.Fail(root.Get("grammar"), "repeats something at least %d and at most %d times", least, most)
		}
	}
	if root.Get("web_search_options").Set() {
		r.Unbounded = "web_search_options"
	}
}

// unknown returns the members of an object that pass through, each after a
// comma. Names are judged decoded and without case, as the laxest engine reads them.
func (r reading) unknown(object span.Value, known map[string]bool) (fields []byte) {
	for key, value := range object.Members() {
		if known[string(key.Word())] || !value.Set() {
			continue
		}
		name := strings.ToLower(strings.ToUpper(key.String()))
		if known[name] || controls[name] || controlFamilies.MatchString(name) || checked[name] && !key.Is(name) {
			r.Notice("%s dropped: clients cannot set it", key)
			continue
		}
		r.refuseRemoteRefs(value)
		fields = append(append(append(append(fields, ','), key.Raw()...), ':'), value.Raw()...)
	}
	return fields
}

// checked are fields that pass through only in the spelling that we validate.
var checked = set("grammar logprobs top_logprobs web_search_options")

// refuseRemoteRefs looks through an engine's own schema fields, such as guided_json.
func (r reading) refuseRemoteRefs(v span.Value) {
	schema := v
	if word := bytes.TrimSpace(v.Word()); bytes.HasPrefix(word, []byte("{")) {
		schema, _ = new(span.Doc).Parse(word)
	}
	if hasRemoteRef(schema) {
		r.Fail(v, "a $ref to another document is not supported")
	}
}

var remoteRef = regexp.MustCompile(`"\$ref"\s*:\s*"[^#]`)

func hasRemoteRef(v span.Value) bool {
	if bytes.Contains(v.Word(), []byte(`"$ref"`)) { // a schema within a string within a field
		return remoteRef.Match(v.Word())
	}
	for item := range v.Items() {
		if hasRemoteRef(item) {
			return true
		}
	}
	for key, member := range v.Members() {
		if key.Is("$ref") && member.Kind() == span.String && !bytes.HasPrefix(member.Word(), []byte("#")) || hasRemoteRef(member) {
			return true
		}
	}
	return false
}

// templateSwitches keeps the thinking and effort switches of chat_template_kwargs.
// The rest could replace the template or its inputs.
func (r reading) templateSwitches(kwargs span.Value) {
	for key, value := range r.Want(kwargs, span.Object).Members() {
		switch key.String() {
		case "enable_thinking", "thinking":
			if r.Thinking = "off"; r.Want(value, span.Bool).True() {
				r.Thinking = "on"
			}
		case "reasoning_effort":
			r.Effort = r.Name(value)
		case "preserve_thinking", "clear_thinking":
			r.TemplateFields = span.AppendRaw(r.TemplateFields, `,"`+key.String()+`":`, r.Want(value, span.Bool).Raw())
		default:
			r.Notice("chat_template_kwargs.%s dropped: clients cannot set it", key)
		}
	}
}
