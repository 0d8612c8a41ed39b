package dialect_test

import (
	"errors"
	"strings"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/messages"
)

func TestBadRequestsAreRefusedByName(t *testing.T) {
	user := func(part string) string { return `"messages":[{"role":"user","content":[` + part + `]}]` }
	image := func(url string) string { return user(`{"type":"image_url","image_url":{"url":"` + url + `"}}`) }
	for c, cases := range map[dialect.Codec]map[string]string{
		asMessages: {
			`"max_tokens":null`: "max_tokens is required", `"max_tokens":-1`: "max_tokens: must be a whole", `"max_tokens":1.5`: "max_tokens: must",
			`"max_tokens":1e30`: "max_tokens: must", `"max_tokens":"5"`: "max_tokens: must", `"stream":"true"`: "stream: must be true or false",
			`"system":"s","messages":[]`: "messages: at least one", `"messages":[7]`: "messages.0: must be an object",
			`"messages":[{"role":"robot","content":""}]`: "messages.0.role: must be", `"stop_sequences":[1]`: "stop_sequences.0",
			`"thinking":{"type":"enabled","budget_tokens":-4}`: "thinking.budget_tokens", `"container":"c"`: "container: is not supported",
			`"tool_choice":{"type":"tool","name":"x"}`: `no tool named "x"`, `"x":` + strings.Repeat("[", 999): "nested more than",
			user(`{"type":"hologram"}`): `messages.0.content.0.type: the block type "hologram"`,
			user(`{"type":"image","source":{"type":"url","url":"http://example.test/a"}}`):                        "by URL",
			user(`{"type":"document","source":{"type":"file","file_id":"f"}}`):                                    "by URL or file id",
			user(`{"type":"image","source":{"type":"base64","media_type":"a\"b","data":""}}`):                     "media type",
			`"tools":[{"type":"web_fetch_20250910","name":"web_fetch"}],"tool_choice":{"type":"any"}`:             "web_fetch is not supported",
			`"tools":[{"type":"web_fetch_20250910","name":"fetch"}],"tool_choice":{"type":"tool","name":"fetch"}`: "fetch is not supported",
		},
		asChat: {
			`"n":0`: "n: must", `"n":129`: "n: must", `"max_completion_tokens":5,"max_tokens":-1`: "max_tokens: must", `"top_logprobs":99`: "top_logprobs",
			`"n":1,"\u006e":99`: "n: is given twice", `"temperature":9`: "temperature: must be from 0 to 2", `"functions":[]`: "use tools",
			image("http://example.test/a"): "by URL", image("file:///a.png"): "by URL", image("http://example.test/data:image/png;base64,AA"): "by URL",
			user(`{"type":"video_url","video_url":{"url":"x"}}`): `"video_url" is not supported`, user(`{"image_url":"x"}`): "type is required",
			user(`{"type":"input_audio","input_audio":{"data":"file\u003a///a","format":"wav"}}`): "by URL",
			`"guided_json":{"items":{"$ref":"https://example.test"}}`:                             "$ref",
			`"structured_outputs":{"json":"{\"$ref\":\"file:///a\"}"}`:                            "$ref",
			`"grammar":"root ::= \"a\"{5,1}"`:                                                     "grammar: is not supported",
		},
		asResponses: {
			`"conversation":"c"`: "conversation: is not supported", `"background":true`: "background", `"max_output_tokens":0`: "max_output_tokens",
			`"input":[{"type":"item_reference"}]`: "id is required", `"input":[]`: "input: at least one",
			`"input":[{"role":"user","content":[{"type":"input_image","file_id":"f"}]}]`: "by URL or file id",
			`"tools":[{"type":"file_search"}],"tool_choice":{"type":"file_search"}`:      "file_search is not supported",
		},
	} {
		for members, want := range cases {
			req, err := c.ReadRequest(body(c, members))
			if err == nil {
				_, err = chat.Server{}.Check(req)
			}
			if e, ok := errors.AsType[*dialect.Error](err); !ok || e.Status != 400 || !strings.Contains(e.Message, want) {
				t.Errorf("%s %.200s: got %v, want a 400 with %q", c.Name(), members, err, want)
			}
		}
	}
}

func TestEngineControlsAreNeverForwarded(t *testing.T) {
	for name := range strings.FieldsSeq(`cache_salt cache_s\u0061lt Cache_Salt cache_\u017falt priority chat_template id_slot n_predict n_cmpl
		best_of use_beam_search min_tokens ignore_eos lora lora_path kv_transfer_params MAX_TOKENS Stream N max_new_tokens Top_Logprobs
		timings_per_token return_progress response_fields mm_processor_kwargs speculative.n_max bootstrap_host options repeat_last_n image_url`) {
		req := read(t, asChat, `"`+name+`":4242`)
		if sent := send(t, req, dialect.Profile{}); strings.Contains(sent, "4242") || len(req.Notices) != 1 {
			t.Errorf("%s: sent %s with notices %q", name, sent, req.Notices)
		}
	}
	req := read(t, asChat, `"chat_template_kwargs":{"chat_template":"x","enable_thinking":false},"stream_options":{"include_usage":false},
		"messages":[{"role":"user","content":[{"type":"text","text":"hi","image_url":"http://example.test"}]}]`)
	sent := chat.Server{}.AppendRequest(nil, req, dialect.Sending{Stream: true, Profile: dialect.Profile{StreamFields: `"a":1`, StreamOptions: `"b":2`}})
	expect(t, string(sent), "chat_template_kwargs", `{"enable_thinking":false,"thinking":false}`, "a", "1",
		"stream_options", `{"include_usage":true,"b":2}`, "messages.0.content", `[{"type":"text","text":"hi"}]`)
}

func TestUnknownChatFieldsPassThroughToACompatibleProvider(t *testing.T) {
	req := read(t, asChat, `"seed":12345678901234567890,"futureThing":{"z":1.0,"a":[]},"n":2,"stop":"x","max_tokens":9,"messages":[
		{"role":"assistant","name":"bot","tool_calls":[{"id":"a","future_call_field":1,"function":{"name":"f"}}]}]`)
	expect(t, string(chat.Server{API: chat.Compatible}.AppendRequest(nil, req, dialect.Sending{MaxTokens: 5})), "seed", "12345678901234567890", "futureThing", `{"z":1.0,"a":[]}`,
		"n", "2", "stop", `"x"`, "max_tokens", "5", "messages.0.name", `"bot"`, "messages.0.tool_calls.0.future_call_field", "1")
}

func TestEffortIsMappedOrLeftOut(t *testing.T) {
	for c, members := range map[dialect.Codec]string{
		asMessages: `"output_config":{"effort":"max"}`, asChat: `"reasoning_effort":"max"`, asResponses: `"reasoning":{"effort":"max"}`,
	} {
		req := read(t, c, members)
		expect(t, send(t, req, dialect.Profile{Efforts: map[string]string{"max": "high"}}),
			"reasoning_effort", `"high"`, "chat_template_kwargs", `{"reasoning_effort":"high"}`)
		expect(t, send(t, req, dialect.Profile{Efforts: map[string]string{"low": "low"}}), "reasoning_effort", "", "chat_template_kwargs", "")
	}
}

func TestThinkingFollowsTheGatewayAndFitsTheCap(t *testing.T) {
	req := read(t, asMessages, `"thinking":{"type":"enabled","budget_tokens":31999}`)
	s := dialect.Sending{MaxTokens: 4000, Profile: dialect.Profile{BudgetField: "budget"}}
	expect(t, string(chat.Server{}.AppendRequest(nil, req, s)), "budget", "3000", "chat_template_kwargs.enable_thinking", "true")
	s.Thinking = "off"
	expect(t, string(chat.Server{}.AppendRequest(nil, req, s)), "budget", "", "chat_template_kwargs.enable_thinking", "false")
}

func TestStructuredOutputIsTranslated(t *testing.T) {
	const schema = `{"type":"object","properties":{"zeta":{},"alpha":{}}}`
	for c, members := range map[dialect.Codec]string{
		asMessages:  `"output_config":{"format":{"type":"json_schema","schema":` + schema + `}}`,
		asChat:      `"response_format":{"type":"json_schema","json_schema":{"name":"response","schema":` + schema + `}}`,
		asResponses: `"text":{"format":{"type":"json_schema","name":"response","schema":` + schema + `}}`,
	} {
		expect(t, send(t, read(t, c, members), dialect.Profile{}),
			"response_format", `{"type":"json_schema","json_schema":{"name":"response","schema":`+schema+`}}`)
	}
}

func TestUsersAndConversationsAreToldApart(t *testing.T) {
	for want, req := range map[[2]string]*dialect.Request{
		{"", "s1"}:   read(t, asMessages, `"metadata":{"user_id":"{\"device_id\":\"d\",\"session_id\":\"s1\"}"}`),
		{"u1", ""}:   read(t, asMessages, `"metadata":{"user_id":"u1"}`),
		{"u2", "s2"}: read(t, asChat, `"user":"u2","prompt_cache_key":"s2"`),
		{"u3", "s3"}: read(t, asResponses, `"safety_identifier":"u3","prompt_cache_key":"s3"`),
	} {
		if got := [2]string{req.EndUser, req.Conversation}; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestACountRequestHasItsToolsAndSystemText(t *testing.T) {
	req, err := messages.ReadCountRequest([]byte(`{"model":"m","system":"rules","tools":[{"name":"f","input_schema":{"type":"object"}}],` + hello + `}`))
	if err != nil {
		t.Fatal(err)
	}
	const tools = `[{"type":"function","function":{"name":"f","description":"","parameters":{"type":"object"}}}]`
	expect(t, send(t, req, dialect.Profile{}), "messages.0.content", `"rules"`, "tools", tools)
	if req.ToolBytes != len(tools)-1 {
		t.Errorf("ToolBytes is %d for a list of %d", req.ToolBytes, len(tools))
	}
}
