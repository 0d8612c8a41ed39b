package dialect_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"runtime"
	"slices"
	"strings"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/embeddings"
)

var asEmbeddings dialect.Codec = embeddings.Codec{}

// checkForEngine reads a request and checks it as the gateway does for a hosted model.
func checkForEngine(c dialect.Codec, members string) (*dialect.Request, dialect.Fit, error) {
	req, err := c.ReadRequest(body(c, members))
	if err != nil {
		return nil, dialect.Fit{}, err
	}
	fit, err := engineServer(req).Check(req)
	return req, fit, err
}

func engineServer(req *dialect.Request) dialect.Server {
	if req.Dialect == (embeddings.Codec{}).Name() {
		return embeddings.Server{}
	}
	return chat.Server{}
}

// numbered lists n items, each made from format and its index.
func numbered(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(format, "%d", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

func TestAnEngineIsSentNoFieldThatIsNotKnownToBeSafe(t *testing.T) {
	for name := range strings.FieldsSeq(`mirostat samplers typical_p dry_multiplier xtc_probability min_keep chat_format chat_parser
		grammar_lazy grammar_triggers generation_prompt reasoning_budget_tokens backend_sampling Top_K futureThing`) {
		for _, members := range []string{
			`"NAME":4242`,
			`"messages":[{"role":"user","content":"hi","NAME":4242}]`,
			`"messages":[{"role":"assistant","tool_calls":[{"id":"a","NAME":4242,"function":{"name":"f"}}]}]`,
		} {
			req, fit, err := checkForEngine(asChat, strings.Replace(members, "NAME", name, 1))
			if err != nil {
				t.Fatal(err)
			}
			sent := send(t, req, llama)
			if strings.Contains(sent, "4242") || !slices.Equal(fit.Notices, []string{name + " dropped: clients cannot set it"}) {
				t.Errorf("%s: sent %s with notices %q", name, sent, fit.Notices)
			}
		}
	}
	req, fit, err := checkForEngine(asEmbeddings, `"input":"hi","embd_normalize":4242`)
	if err != nil || bytes.Contains(req.ChatFields, []byte("4242")) || len(fit.Notices) != 1 {
		t.Errorf("embeddings: notices %q, %v", fit.Notices, err)
	}
}

func TestTheUsualSamplingFieldsReachAnEngine(t *testing.T) {
	const fields = `"top_k":40,"min_p":0.05,"frequency_penalty":-0.5,"presence_penalty":1.5,"repetition_penalty":1.1,"repeat_penalty":1.1,` +
		`"seed":12345678901234567890,"logit_bias":{"5":-100},"logprobs":true,"top_logprobs":3,"stop_token_ids":[2]`
	req, fit, err := checkForEngine(asChat, fields+`,"messages":[{"role":"user","name":"ann","content":"hi"}]`)
	if err != nil || len(fit.Notices) > 0 {
		t.Fatalf("notices %q, %v", fit.Notices, err)
	}
	sent := send(t, req, llama)
	expect(t, sent, "messages.0.name", `"ann"`)
	if !strings.Contains(sent, fields) {
		t.Errorf("sent %s", sent)
	}
}

func TestAValueThatIsNotSafeForAnEngineIsRefusedByName(t *testing.T) {
	tool := func(name string) string { return `"tools":[{"name":` + quote(name) + `}]` }
	for c, cases := range map[dialect.Codec]map[string]string{
		asChat: {
			`"top_k":-2`: "top_k: must", `"top_k":1.5`: "top_k: must", `"top_k":"5"`: "top_k: must", `"min_p":2`: "min_p: must",
			`"repeat_penalty":0`: "repeat_penalty: must", `"presence_penalty":1e999`: "presence_penalty: must", `"seed":1e30`: "seed: must",
			`"logit_bias":{"-1":1}`: "logit_bias: must", `"logit_bias":{"1":101}`: "logit_bias: must", `"logit_bias":[[1,false]]`: "logit_bias: must",
			`"logit_bias":{` + numbered(1025, `"%d":1`) + `}`: "logit_bias: must", `"stop_token_ids":[4294967296]`: "stop_token_ids: must",
			`"stop":""`: "stop: must", `"stop":[` + numbered(65, `"%d"`) + `]`: "stop: must", `"stop":"` + strings.Repeat("x", 1025) + `"`: "stop: must",
			`"grammar":"%llguidance"`: "grammar: is not supported", `"gr\u0061mmar":"x"`: "grammar: is not supported", `"regex":"a"`: "regex: is not",
			`"guided_choice":["a"]`: "guided_choice: is not", `"structured_outputs":{"regex":"a"}`: "structured_outputs.regex: is not",
			`"guided_json":"{"`: "guided_json: must", `"guided_json":{},"json_schema":{}`: "guided_json: cannot",
			`"messages":[{"role":"user","content":"hi","name":{}}]`: "name: must",
		},
		asMessages: {
			`"stop_sequences":["a",""]`: "stop_sequences: must", tool("call"): `"call" is reserved`, tool(`a"b`): "tools: the name",
			`"tools":[` + numbered(1025, `{"name":"f%d"}`) + `]`:                                                             "at most 1024",
			toolWith(`{"properties":{` + numbered(2000, `"p%d":{}`) + `}}`):                                                  `the schema of "f" is too large`,
			`"tools":[` + numbered(20, `{"name":"f%d","input_schema":{"properties":{`+numbered(500, `"p%d":{}`)+`}}}`) + `]`: "together are too large",
		},
		asEmbeddings: {
			`"input":[4294967295]`: "input: must", `"input":[1.0]`: "input: must", `"input":[1,"a"]`: "input: must", `"input":[[]]`: "input: must",
			`"input":[""]`: "input: must", `"input":[` + numbered(2049, `"a"`) + `]`: "input: must", `"input":"a","dimensions":0`: "dimensions: must",
		},
	} {
		for members, want := range cases {
			_, _, err := checkForEngine(c, members)
			if e, ok := errors.AsType[*dialect.Error](err); !ok || e.Status != 400 || !strings.Contains(e.Message, want) {
				t.Errorf("%s %.100s: got %v, want a 400 with %q", c.Name(), members, err, want)
			}
		}
	}
}

func TestAnEnginesOwnSchemaFieldBecomesTheOutputFormat(t *testing.T) {
	const schema = `{"type":"string","maxLength":500000}`
	for _, members := range []string{`"guided_json":` + schema, `"guided_json":` + quote(schema), `"structured_outputs":{"json":` + schema + `}`} {
		req := read(t, asChat, members)
		expect(t, send(t, req, llama), "response_format.json_schema.schema", `{"type":"string"}`, "guided_json", "", "structured_outputs", "")
		if sent := (chat.Server{API: chat.Compatible}).AppendRequest(nil, req, dialect.Sending{}); !strings.Contains(string(sent), members) {
			t.Errorf("a provider was sent %s", sent)
		}
	}
}

func TestAHugeFieldIsRefusedWithoutBeingCopied(t *testing.T) {
	request := body(asChat, `"grammar":"`+strings.Repeat(`{1,2}\n`, 1<<20)+`"`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := asChat.ReadRequest(request)
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; !strings.Contains(fmt.Sprint(err), "grammar: is too large") || taken > 1<<20 {
		t.Errorf("took %d bytes for %v", taken, err)
	}
}

func TestAnEngineThatTrustsTokenIDsIsSentNone(t *testing.T) {
	s := dialect.Sending{Profile: dialect.Profile{TrustsTokenIDs: true}}
	for input, want := range map[string]string{`[ [7]]`: `[]`, `[7]`: `[]`, `[ "7"]`: `[ "7"]`, `"[7"`: `"[7"`} {
		req := read(t, asEmbeddings, `"input":`+input)
		expect(t, string(embeddings.Server{}.AppendRequest(nil, req, s)), "input", want)
		if err := embeddings.CheckInput(req, s.Profile); (err == nil) != (want == input) {
			t.Errorf("%s: %v", input, err)
		}
	}
}

func pngHeader(width, height uint32) []byte {
	chunk := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte("IHDR"), width), height)
	chunk = append(chunk, 8, 2, 0, 0, 0)
	return binary.BigEndian.AppendUint32(append([]byte("\x89PNG\r\n\x1a\n\x00\x00\x00\x0d"), chunk...), crc32.ChecksumIEEE(chunk))
}

func TestAnImageThatCouldExhaustAnEngineBecomesANote(t *testing.T) {
	badChecksum := pngHeader(30_000, 30_000)
	badChecksum[len(badChecksum)-1]++
	for name, c := range map[string]struct {
		data []byte
		sent bool
	}{
		"a screenshot":   {pngHeader(3840, 2160), true},
		"no image":       {bytes.Repeat([]byte{0}, 30), true},
		"a vast one":     {pngHeader(30_000, 30_000), false},
		"an empty one":   {pngHeader(0, 10), false},
		"a bad checksum": {badChecksum, false},
		"another format": {[]byte("P6 30000 30000 255 "), false},
	} {
		url := "data:image/png;base64," + base64.StdEncoding.EncodeToString(c.data)
		req, fit, err := checkForEngine(asChat, `"messages":[{"role":"user","content":[{"type":"image_url","image_url":"`+url+`"}]}]`)
		if err != nil {
			t.Fatal(err)
		}
		sent := send(t, req, dialect.Profile{Vision: true})
		if strings.Contains(sent, url) != c.sent || (len(fit.Notices) == 0) != c.sent {
			t.Errorf("%s: sent %s with notices %q", name, sent, fit.Notices)
		}
	}
}

// fatalSchemas abort or hang llama-server, or are one careless cut or reference away from one that does.
var fatalSchemas = []string{
	`{"$defs":{"a":{"properties":{"x":{"allOf":[{"$ref":"#/$defs/a"}]}}}},"anyOf":[{"$ref":"#/$defs/a"}]}`,
	`{"$defs":{"a":{"allOf":[{"$ref":"#/$defs/a"}]}},"anyOf":[{"$ref":"#/$defs/a"}]}`,
	`{"$defs":{"a":{"anyOf":[{"items":{"$ref":"#/$defs/a"},"minItems":1},{"items":{"$ref":"#/$defs/a"},"minItems":2}]}},"anyOf":[{"$ref":"#/$defs/a"}]}`,
	strings.Repeat(`{"type":["array","array"],"items":`, 30) + `{}` + strings.Repeat(`}`, 30),
	`{"properties":{"` + strings.Repeat("_", 100_000) + `":{}}}`,
	`{"type":"integer","minimum":5,"maximum":3}`,
	`{"type":"integer","exclusiveMinimum":4,"exclusiveMaximum":5}`,
	`{"type":"integer","minimum":5,"minimum":"x","maximum":3}`,
	`{"type":"integer","minimum":9007199254740991}`,
	`{"type":"string","pattern":"^a{05,1}$"}`,
	`{"type":"string","pattern":"^a}$"}`,
}

func TestUsualRecursiveAndSharedSchemasAreKept(t *testing.T) {
	for _, schema := range []string{
		`{"$defs":{"node":{"type":"object","properties":{"next":{"anyOf":[{"$ref":"#/$defs/node"},{"type":"null"}]}}}},"properties":{"head":{"$ref":"#/$defs/node"}}}`,
		`{"$defs":{"v":{"anyOf":[{"type":"string"},{"type":"array","items":{"$ref":"#/$defs/v"}},{"type":"object","additionalProperties":{"$ref":"#/$defs/v"}}]}},"items":{"$ref":"#/$defs/v"}}`,
		`{"properties":{"a":{"type":["string","null"],"x-order":1},"b":{"$ref":"#/properties/a"},"c":{"allOf":[{"$ref":"#/properties/a"}]}}}`,
		`{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"integer","exclusiveMinimum":0,"maximum":9007199254740991,"default":1}`,
		`{"oneOf":[` + numbered(300, `{"const":"c%d"}`) + `]}`,
		`{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":1}`,
	} {
		req := read(t, asChat, `"json_schema":`+schema)
		expect(t, send(t, req, dialect.Profile{}), "response_format.json_schema.schema", schema)
	}
}

func TestReferencesThatLoopWithoutOutputAreCutForEveryCompiler(t *testing.T) {
	for schema, want := range map[string]string{
		`{"$ref":"#"}`: `{}`,
		`{"$defs":{"a":{"anyOf":[{"$ref":"#/$defs/a"}]}},"items":{"$ref":"#/$defs/a"}}`: `{"$defs":{"a":{"anyOf":[{}]}},"items":{}}`,
	} {
		for _, grammar := range []string{"llamacpp", "xgrammar"} {
			expect(t, send(t, read(t, asChat, `"json_schema":`+schema), dialect.Profile{Grammar: grammar}), "response_format.json_schema.schema", want)
		}
	}
}

func TestTwoToolsCannotGiveOneRuleTwoMeanings(t *testing.T) {
	tool := func(name, kind string) string {
		return `{"name":"` + name + `","input_schema":{"$defs":{"a":{"type":"` + kind + `"}},"properties":{"p":{"$ref":"#/$defs/a"}}}}`
	}
	req := read(t, asMessages, `"tools":[`+tool("f", "string")+`,`+tool("g", "array")+`,`+tool("h", "string")+`]`)
	const path, ref = "tools.#.function.parameters.properties.p", `{"$ref":"#/$defs/a"}`
	expect(t, send(t, req, llama), path, `[`+ref+`,{},`+ref+`]`)
	expect(t, send(t, req, dialect.Profile{Grammar: "xgrammar"}), path, `[`+ref+`,`+ref+`,`+ref+`]`)
}
