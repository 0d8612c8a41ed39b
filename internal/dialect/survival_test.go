package dialect_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"launchpad/internal/dialect"
)

// survive sends the engine what the gateway would, and fails if no answer comes
// back. An error is an answer. It reports whether the engine took the request.
func (l llamaServer) survive(t *testing.T, c dialect.Codec, members string) (answered bool) {
	t.Helper()
	req, _, err := checkForEngine(c, members)
	if err != nil {
		return false
	}
	server := engineServer(req)
	sent := server.AppendRequest(nil, req, dialect.Sending{Profile: llama, MaxTokens: 48})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // a hang never ends
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://engine/v1"+server.Path(), bytes.NewReader(sent))
	if err != nil {
		t.Fatal(err)
	}
	resp, err := l.client.Do(request)
	if err == nil {
		defer resp.Body.Close()
		_, err = io.Copy(io.Discard, resp.Body)
	}
	if err != nil {
		t.Fatalf("the engine did not survive %.3000s: %v", sent, err)
	}
	return resp.StatusCode == http.StatusOK
}

// oddRequests makes requests that are valid JSON and little else.
type oddRequests struct{ *rand.Rand }

func (r oddRequests) pick(choices ...string) string { return choices[r.IntN(len(choices))] }

func (r oddRequests) list(most int, item func() string) string {
	items := make([]string, 1+r.IntN(most))
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, ",")
}

func (r oddRequests) number() string {
	if r.IntN(3) == 0 {
		return strconv.FormatInt(r.Int64N(1<<r.IntN(55))*int64(1-2*r.IntN(2)), 10)
	}
	return r.pick("0", "1", "1", "2", "3", "5", "-1", "-2", "0.5", "0.01", "1e-40", "20", "100", "-100", "261", "999", "2147483647", "4294967295", "1e30", "1.0")
}

func (r oddRequests) value() string {
	if r.IntN(4) > 0 {
		return r.number()
	}
	return r.pick("true", "false", "null", `""`, `"x"`, `"%llguidance"`, "[]", `[""]`, "[1]", "{}", `{"$ref":"#/$defs/a"}`, `"\u0000"`, `"é"`)
}

func (r oddRequests) name() string {
	return quote(r.pick("a", "a", "b", "b", "a_b", "a-b", "", "*", "root", "space", "call", "é", `"`, "]", "^", "$ref"))
}

func (r oddRequests) pattern() string {
	var pattern string
	for range r.IntN(5) {
		pattern += r.pick("a", "b", ".", "[a-c]", "[^a]", "(a|b)", "(a|)", "(a*)", "()", "(a{1,30})", "|", `\.`, `\d`, "(", ")", "}", "]")
		pattern += r.pick("", "", "", "*", "+", "?", "{0}", "{2}", "{1,}", "{1,30}", "{5,1}", "{05,1}", "{,3}")
	}
	return quote("^" + pattern + "$")
}

func (r oddRequests) schema(depth int) string {
	sub := func() string { return r.schema(depth - 1) }
	kind := func() string { return quote(r.pick("object", "array", "array", "string", "integer", "number", "null")) }
	ref := func() string {
		return `"$ref":` + quote(r.pick("#/$defs/a", "#/$defs/a", "#/$defs/b", "#/$defs/b", "#/$defs/a_b", "#/properties/a", "#/$defs/a/items", "#", "#/"))
	}
	if depth == 0 {
		return "{" + r.pick(ref(), ref(), `"type":`+kind(), "") + "}"
	}
	return "{" + r.list(2, func() string {
		switch r.IntN(11) {
		case 0:
			return `"type":` + r.pick(kind(), "["+r.list(3, kind)+"]", r.value())
		case 1:
			return ref()
		case 2, 3:
			return quote(r.pick("anyOf", "anyOf", "oneOf", "allOf", "prefixItems")) + ":[" + r.list(3, sub) + "]"
		case 4:
			return `"required":[` + r.list(2, r.name) + `],"properties":{` + r.list(3, func() string { return r.name() + ":" + sub() }) + "}"
		case 5:
			return `"items":` + sub() + `,"minItems":` + r.pick("1", "2", r.number())
		case 6:
			return `"additionalProperties":` + r.pick(sub(), "true", r.value())
		case 7:
			return `"pattern":` + r.pattern()
		case 8:
			return `"type":"integer",` + r.pick(`"minimum":`, `"exclusiveMinimum":`, `"default":`) + r.number() + "," +
				r.pick(`"maximum":`, `"exclusiveMaximum":`, `"title":`) + r.number()
		case 9:
			return `"enum":[` + r.list(3, r.value) + "]"
		}
		return quote(r.pick("const", "enum", "format", "minLength", "maxLength", "maxItems", "items", "properties", "required", "x")) + ":" + r.value()
	}) + "}"
}

func (r oddRequests) rootSchema() string {
	definitions := fmt.Sprintf(`"$defs":{"a":%s,"b":%s,"a_b":%s}`, r.schema(2), r.schema(2), r.schema(1))
	return "{" + definitions + `,"required":["a"],"properties":{"a":` + r.schema(r.IntN(3)) + "}}"
}

func (r oddRequests) chat() string {
	// The bias is for a byte, so that grammars meet broken UTF-8 and brackets that the model would not write.
	members := []string{fmt.Sprintf(`"logit_bias":{"%s":%s}`, r.pick(strconv.Itoa(r.IntN(270)), "94", "126", "99999"), r.pick("100", "-100", "4"))}
	names := strings.Fields(`temperature top_p top_k min_p frequency_penalty presence_penalty repetition_penalty repeat_penalty n stop logprobs
		top_logprobs stop_token_ids add_generation_prompt continue_final_message thinking_budget_tokens skip_special_tokens
		mirostat typical_p min_keep dry_base samplers grammar chat_format n_probs`)
	for _, i := range r.Perm(len(names))[:r.IntN(3)] {
		members = append(members, quote(names[i])+":"+r.value())
	}
	if r.IntN(4) > 0 {
		members = append(members, `"json_schema":`+r.rootSchema())
	}
	if r.IntN(3) == 0 {
		tool := func() string { return `{"function":{"name":` + r.name() + `,"parameters":` + r.rootSchema() + "}}" }
		members = append(members, `"tool_choice":"required","tools":[`+r.list(3, tool)+"]")
	}
	return strings.Join(append(members, `"seed":`+strconv.Itoa(r.IntN(1000))), ",")
}

// LAUNCHPAD_TEST_SEEDS tries more requests than the quick default.
func TestNoRequestStopsLlamaServer(t *testing.T) {
	seeds, err := strconv.Atoi(os.Getenv("LAUNCHPAD_TEST_SEEDS"))
	if err != nil {
		seeds = 400
	}
	t.Run("chat", func(t *testing.T) {
		l := startLlama(t)
		for _, members := range []string{`"mirostat":3`, `"grammar":"%llguidance"`, `"n":128`, `"logit_bias":{"2147483647":100}`} {
			l.survive(t, asChat, members)
		}
		for _, schema := range fatalSchemas {
			if !l.survive(t, asChat, `"seed":1,"json_schema":`+schema) {
				t.Errorf("no answer under %.200s", schema)
			}
		}
		answered := 0
		for seed := range uint64(seeds) {
			if l.survive(t, asChat, oddRequests{rand.New(rand.NewPCG(seed, 0))}.chat()) {
				answered++
			}
		}
		if answered < seeds/4 {
			t.Errorf("only %d of %d requests were answered, so few reached the engine's grammars", answered, seeds)
		}
	})
	t.Run("embeddings", func(t *testing.T) {
		l := startLlama(t, "--embeddings", "--pooling", "mean")
		for seed := range uint64(seeds / 4) {
			r := oddRequests{rand.New(rand.NewPCG(seed, 1))}
			tokens := func() string { return "[" + r.list(3, r.value) + "]" }
			l.survive(t, asEmbeddings, `"input":`+r.pick(r.value(), tokens(), "["+r.list(2, tokens)+"]")+`,"dimensions":`+r.pick("null", r.value()))
		}
		if !l.survive(t, asEmbeddings, `"input":[[5,6],[7]]`) {
			t.Error("token ids within the vocabulary were refused")
		}
	})
}
