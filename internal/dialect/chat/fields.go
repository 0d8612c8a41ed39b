package chat

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"launchpad/internal/dialect/span"
)

// set makes a set of the words in names.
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
// what other clients have cached. They are kept from providers, whose compatible
// endpoints are often one of those engines.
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

// Limits on the other members of one request, message or call.
const (
	maxOtherFields = 256
	maxOtherBytes  = 1 << 20
)

// otherFields reads the members of a request that we do not translate.
func (r reading) otherFields(root span.Value) {
	r.ChatFields = r.unknown(root, requestFields)
	for _, name := range [...]string{"functions", "function_call"} {
		if v := root.Get(name); v.Set() {
			r.Fail(v, "is not supported; use tools and tool_choice")
		}
	}
	if root.Get("web_search_options").Set() {
		r.Unbounded = "web_search_options"
	}
}

// unknown returns the members of an object that a provider may be sent, each after
// a comma. A hosted engine is sent only those of them that forEngine allows.
func (r reading) unknown(object span.Value, known map[string]bool) (fields []byte) {
	count := 0
	for key, value := range object.Members() {
		if known[string(key.Keyword())] || !value.Set() {
			continue
		}
		if !r.AddPieces(object, 1) {
			return nil
		}
		count++
		if count > maxOtherFields {
			r.Fail(object, "has more than %d fields", maxOtherFields)
			return nil
		}
		if len(fields)+len(key.Raw())+len(value.Raw()) > maxOtherBytes {
			r.Fail(value, "is too large: the fields that are not translated may take 1 MiB in all")
			return nil
		}
		if isControl(key, known) {
			r.Notice(droppedNotice, key)
			continue
		}
		r.refuseRemoteRefs(value)
		fields = appendField(fields, key, value.Raw())
	}
	return fields
}

const droppedNotice = "%s dropped: clients cannot set it"

func appendField(dst []byte, key span.Value, value []byte) []byte {
	dst = slices.Grow(dst, len(",:")+len(key.Raw())+len(value))
	dst = span.AppendRaw(dst, ",", key.Raw())
	return span.AppendRaw(dst, ":", value)
}

// isControl reports whether no server may be sent a member. Its name is judged
// decoded and without case, as the laxest server reads it.
func isControl(key span.Value, known map[string]bool) bool {
	name := strings.ToLower(strings.ToUpper(string(key.Keyword())))
	return known[name] || controls[name] || controlFamilies.MatchString(name) || checked[name] && !key.Is(name)
}

// checked are fields that pass through only in the spelling that we validate.
var checked = set("logprobs top_logprobs web_search_options")

// refuseRemoteRefs looks through an engine's own schema fields, such as guided_json.
func (r reading) refuseRemoteRefs(v span.Value) {
	if holdsRemoteRef(v) {
		r.Fail(v, "a $ref to another document is not supported")
	}
}

// holdsRemoteRef is hasRemoteRef for a field, whose schema may be written within a string.
func holdsRemoteRef(field span.Value) bool {
	if field.Kind() != span.String {
		return hasRemoteRef(field)
	}
	word := bytes.TrimSpace(field.Word())
	if !bytes.HasPrefix(word, []byte("{")) {
		return remoteRef.Match(word)
	}
	doc := span.Borrow()
	defer doc.Return()
	schema, err := doc.Parse(word)
	if err != nil { // It may only have more values than we index.
		return remoteRef.Match(word)
	}
	return hasRemoteRef(schema)
}

var remoteRef = regexp.MustCompile(`"\$ref"\s*:\s*"[^#]`)

func hasRemoteRef(v span.Value) bool {
	if v.Kind() == span.String { // It may hold a schema of its own.
		return remoteRef.Match(v.Word())
	}
	for item := range v.Items() {
		if hasRemoteRef(item) {
			return true
		}
	}
	for key, member := range v.Members() {
		isRemote := key.Is("$ref") && member.Kind() == span.String && !bytes.HasPrefix(member.Word(), []byte("#"))
		if isRemote || hasRemoteRef(member) {
			return true
		}
	}
	return false
}

// templateSwitches keeps the thinking and effort switches of chat_template_kwargs.
// The rest could replace the template or its inputs.
func (r reading) templateSwitches(kwargs span.Value) {
	for key, value := range r.Want(kwargs, span.Object).Members() {
		if !r.AddPieces(kwargs, 1) {
			return
		}
		switch string(key.Keyword()) {
		case "enable_thinking", "thinking":
			r.Thinking = "off"
			if r.Want(value, span.Bool).True() {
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
