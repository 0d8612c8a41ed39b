package chat

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// A fieldRule says which values of one field an engine may be sent.
type fieldRule struct {
	accepts func(span.Value) bool
	// wants completes the sentence "NAME: must be".
	wants string
}

// engineFields is the allow-list of a request's untranslated fields. Add a field
// only after reading what llama.cpp, vLLM and SGLang do with every value that
// its rule accepts, and add it to the test against the real llama-server.
var engineFields = map[string]fieldRule{
	"top_k":                         wholeNumber(-1, math.MaxInt32),
	"min_p":                         number(0, 1),
	"frequency_penalty":             number(-2, 2),
	"presence_penalty":              number(-2, 2),
	"repetition_penalty":            number(0.01, 2), // vLLM's and SGLang's name; logits are divided by it
	"repeat_penalty":                number(0.01, 2), // llama.cpp's name
	"seed":                          {isSeed, "a whole number of up to 64 bits"},
	"logit_bias":                    {isLogitBias, fmt.Sprintf("an object of up to %d token ids, each with a number from -100 to 100", maxBiases)},
	"logprobs":                      boolean,
	"top_logprobs":                  wholeNumber(0, 20),
	"stop_token_ids":                {isTokenList, fmt.Sprintf("a list of up to %d token ids", maxStops)},
	"include_stop_str_in_output":    boolean,
	"skip_special_tokens":           boolean,
	"spaces_between_special_tokens": boolean,
	"add_generation_prompt":         boolean,
	"continue_final_message":        boolean,
	"thinking_budget_tokens":        wholeNumber(-1, math.MaxInt32),
}

// engineMessageFields is the allow-list of a message's untranslated fields. A call has none.
var engineMessageFields = map[string]fieldRule{
	"name": {isShortText, fmt.Sprintf("a string of up to %d bytes", maxEngineName)},
}

// outputConstraints are the fields that bind the answer's form. No engine is sent
// one, and dropping it would give the client an answer that it did not ask for.
var outputConstraints = set(`grammar guided_grammar guided_regex guided_choice regex ebnf structural_tag
	allowed_token_ids bad_words stop_regex`)

// Limits on what a hosted engine is sent.
const (
	maxBiases     = 1024 // vLLM's worker has room for no more
	maxStops      = 64
	maxEngineName = 256 // bytes of a tool's or a speaker's name
	// minTemperature is the least above 0. Dividing logits by much less overflows them.
	minTemperature = 1e-5
)

var boolean = fieldRule{func(v span.Value) bool { return v.Kind() == span.Bool }, "true or false"}

func number(least, most float64) fieldRule {
	accepts := func(v span.Value) bool { return isBetween(v, least, most) }
	return fieldRule{accepts, fmt.Sprintf("a number from %v to %v", least, most)}
}

func wholeNumber(least, most int) fieldRule {
	accepts := func(v span.Value) bool {
		return isBetween(v, float64(least), float64(most)) && v.Float() == math.Trunc(v.Float())
	}
	return fieldRule{accepts, fmt.Sprintf("a whole number from %d to %d", least, most)}
}

func isBetween(v span.Value, least, most float64) bool {
	return v.Kind() == span.Number && least <= v.Float() && v.Float() <= most
}

func isShortText(v span.Value) bool { return v.Kind() == span.String && len(v.Word()) <= maxEngineName }

func isSeed(v span.Value) bool {
	_, signed := strconv.ParseInt(string(v.Raw()), 10, 64)
	_, unsigned := strconv.ParseUint(string(v.Raw()), 10, 64)
	_, whole := v.Count()
	return signed == nil || unsigned == nil || whole
}

// isLogitBias leaves the size of the vocabulary to the engines, which all check it.
func isLogitBias(v span.Value) bool {
	count := 0
	for token, bias := range v.Members() {
		count++
		if count > maxBiases || !dialect.IsTokenID(token.Word()) || !isBetween(bias, -100, 100) {
			return false
		}
	}
	return v.Kind() == span.Object
}

func isTokenList(v span.Value) bool {
	count := 0
	for token := range v.Items() {
		count++
		if count > maxStops || !dialect.IsTokenID(token.Raw()) {
			return false
		}
	}
	return v.Kind() == span.Array
}

// forEngine returns a request that holds only the fields and values that a
// hosted engine is known to take safely, and says what became of the rest.
// The request is safe even when there is an error.
func forEngine(req *dialect.Request) (*dialect.Request, dialect.Fit, error) {
	f := engineFilter{sent: *req, fit: dialect.Fit{Notices: req.Notices, Repairs: req.Repairs, Unbounded: req.Unbounded}}
	f.sent.ChatFields = f.requestFields(req.ChatFields)
	if req.Images > 0 || slices.ContainsFunc(req.Messages, hasOtherFields) {
		f.sent.Messages = slices.Clone(req.Messages)
		for i := range f.sent.Messages {
			f.message(&f.sent.Messages[i])
		}
	}
	if len(req.Temperature) > 0 {
		temperature, _ := strconv.ParseFloat(string(req.Temperature), 64) // it was read as a number
		if 0 < temperature && temperature < minTemperature {
			f.sent.Temperature = []byte("0")
		}
	}
	return &f.sent, f.fit, f.err
}

// An engineFilter builds the result of forEngine. It keeps the first error.
type engineFilter struct {
	sent dialect.Request
	fit  dialect.Fit
	err  error
}

func (f *engineFilter) refuse(format string, args ...any) {
	if f.err == nil {
		f.err = dialect.BadRequest(format, args...)
	}
}

// parseFields returns some ChatFields as an object, indexed down to a depth.
func parseFields(fields []byte, depth int) span.Value {
	if len(fields) == 0 {
		return span.Value{}
	}
	return span.Outline(slices.Concat([]byte("{"), fields[1:], []byte("}")), depth)
}

func (f *engineFilter) requestFields(fields []byte) (kept []byte) {
	for key, value := range parseFields(fields, span.MaxDepth).Members() {
		switch name := key.String(); {
		case name == "guided_json":
			f.translateSchema(name, value)
		case name == "structured_outputs":
			f.structuredOutputs(value)
		case outputConstraints[name]:
			f.refuseConstraint(name, value)
		default:
			kept = f.appendAllowed(kept, engineFields, "", key, value)
		}
	}
	return kept
}

// appendAllowed appends a member if the rules allow it. An error names it after path.
func (f *engineFilter) appendAllowed(dst []byte, rules map[string]fieldRule, path string, key, value span.Value) []byte {
	rule, known := rules[string(key.Word())]
	switch {
	case !known:
		f.fit.Notice(droppedNotice, key)
	case !rule.accepts(value):
		f.refuse("%s%s: must be %s", path, key, rule.wants)
	default:
		dst = appendField(dst, key, value.Raw())
	}
	return dst
}

func (f *engineFilter) refuseConstraint(name string, v span.Value) {
	bindsNothing := v.Is("") || v.Kind() == span.Array && v.Empty()
	if !bindsNothing {
		f.refuse("%s: is not supported by hosted models, since a bad one can stop the engine; use response_format with a JSON schema", name)
	}
}

// structuredOutputs translates vLLM's field, where it asks for JSON.
func (f *engineFilter) structuredOutputs(v span.Value) {
	if v.Kind() != span.Object {
		f.refuse("structured_outputs: must be an object")
	}
	for key, value := range v.Members() {
		name := "structured_outputs." + key.String()
		switch {
		case !value.Set():
		case key.Is("json"):
			f.translateSchema(name, value)
		case key.Is("json_object"):
			f.sent.Format.JSON = f.sent.Format.JSON || value.True()
		case key.Is("choice"), outputConstraints[key.String()]:
			f.refuseConstraint(name, value)
		default:
			f.fit.Notice(droppedNotice, name)
		}
	}
}

// translateSchema makes a schema the output format. It may be written within a string.
func (f *engineFilter) translateSchema(name string, schema span.Value) {
	if schema.Kind() == span.String {
		schema, _ = new(span.Doc).Parse(schema.Word()) // what is not JSON is no object either
	}
	switch {
	case schema.Kind() != span.Object:
		f.refuse("%s: must be a JSON schema", name)
	case f.sent.Format.Schema.Raw != nil:
		f.refuse("%s: cannot be used with another schema for the answer", name)
	default:
		f.sent.Format = dialect.Format{JSON: true, Schema: dialect.ReadSchema(schema)}
	}
}

func hasOtherFields(m dialect.Message) bool {
	return len(m.ChatFields) > 0 || slices.ContainsFunc(m.Calls, callHasOtherFields)
}

func callHasOtherFields(c dialect.Call) bool { return len(c.ChatFields) > 0 }

func (f *engineFilter) message(m *dialect.Message) {
	m.ChatFields = f.messageFields(m.ChatFields)
	m.Parts = f.safeParts(m.Parts)
	if !slices.ContainsFunc(m.Calls, callHasOtherFields) {
		return
	}
	m.Calls = slices.Clone(m.Calls)
	for i := range m.Calls {
		for name := range span.SplitMembers(m.Calls[i].ChatFields) {
			f.fit.Notice(droppedNotice, name)
		}
		m.Calls[i].ChatFields = nil
	}
}

// messageFields parses only the members that are on the allow-list, since a request has many messages.
func (f *engineFilter) messageFields(fields []byte) (kept []byte) {
	for name, member := range span.SplitMembers(fields) {
		if _, allowed := engineMessageFields[string(name.Keyword())]; !allowed {
			f.fit.Notice(droppedNotice, name)
			continue
		}
		for key, value := range parseFields(member, 1).Members() {
			kept = f.appendAllowed(kept, engineMessageFields, "messages: a message's ", key, value)
		}
	}
	return kept
}

// safeParts returns parts with a note in place of each image that is not safe to decode.
func (f *engineFilter) safeParts(parts []dialect.Part) []dialect.Part {
	if !slices.ContainsFunc(parts, dialect.Part.IsMedia) {
		return parts
	}
	parts = slices.Clone(parts)
	for i, p := range parts {
		if isUnsafeImage(p) {
			f.fit.Notice(dialect.OmitNotice, unsafeImage)
			parts[i] = dialect.StandIn(unsafeImage)
		}
	}
	return parts
}
