package dialect_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/dialecttest"
	"launchpad/internal/dialect/messages"
)

// conversations say the same in each dialect: a system prompt, a question with an image, a call and its result.
var conversations = map[dialect.Codec]string{
	asMessages: `"messages":[{"role":"user","content":[{"type":"text","text":"a \u0073ecret"},` +
		`{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AAAA"},"cache_control":{"type":"ephemeral"}}]},` +
		`{"role":"assistant","content":[{"type":"text","text":"b"},{"type":"tool_use","id":"c","name":"f","input":{}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"secret d"}]}],"system":"rules"`,
	asChat: `"messages":[{"role":"developer","content":"rules"},{"role":"user","content":[{"type":"text","text":"a \u0073ecret"},` +
		`{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"},"cache_control":{"type":"ephemeral"}}]},` +
		`{"role":"assistant","content":"b","tool_calls":[{"id":"c","function":{"name":"f"}}]},{"role":"tool","tool_call_id":"c","content":"secret d"}]`,
	asResponses: `"instructions":"rules","input":[{"role":"user","content":[{"type":"input_text","text":"a \u0073ecret"},` +
		`{"type":"input_image","image_url":"data:image/png;base64,AAAA","cache_control":{"type":"ephemeral"}}]},{"role":"assistant","content":"b"},` +
		`{"type":"function_call","call_id":"c","name":"f"},{"type":"function_call_output","call_id":"c","output":"secret d"}]`,
}

func describeSpans(req *dialect.Request) (described []string) {
	for s := range req.Spans() {
		described = append(described, fmt.Sprintf("%s/%d/%v/%s", s.Role, s.Kind, s.Quoted, s.Text))
	}
	return described
}

func TestEveryDialectHasTheSameSpans(t *testing.T) {
	want := []string{"system/0/false/rules", "user/0/false/a secret", "user/3/false/AAAA", "assistant/0/false/b", "tool/0/false/secret d"}
	for c, members := range conversations {
		// The spans must be right even where the body had to be repaired.
		req, err := c.ReadRequest(slices.Concat([]byte("\ufeff \n"), body(c, "\"x\":\"\xff\","+members)))
		if err != nil {
			t.Fatal(err)
		}
		if got := describeSpans(req); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", c.Name(), got)
		}
	}
	req := read(t, asMessages, `"messages":[{"role":"user","content":[{"type":"document","source":{"type":"text","data":"a"}},`+
		`{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"AA"}},{"type":"text","text":"b"}]}]`)
	if got := describeSpans(req); !slices.Equal(got, []string{"user/0/true/a", "user/6/true/AA", "user/0/false/b"}) {
		t.Errorf("documents: got %q", got)
	}
}

func TestEveryServerSeesARewrite(t *testing.T) {
	for c, members := range conversations {
		req := read(t, c, members)
		before := bytes.Clone(req.Body)
		var edits []dialect.Edit
		for s := range req.Spans() {
			if s.Kind == dialect.ImagePart {
				edits = append(edits, dialect.Edit{Span: s, Text: "a picture"})
			} else {
				edits = append(edits, dialect.Edit{Span: s, Text: strings.ReplaceAll(s.Text.String(), "secret", "\"hidden\"\n")})
			}
		}
		slices.Reverse(edits)
		edited, err := req.Rewrite(edits)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(req.Body, before) || req.Images != 1 || edited.Images != 0 || !bytes.Contains(edited.Body, []byte("ephemeral")) {
			t.Errorf("%s: %s became %s", c.Name(), req.Body, edited.Body)
		}
		bodies := [][]byte{anthropic.AppendCountRequest(nil, edited, dialect.Sending{})}
		for _, server := range []dialect.Server{chat.Server{}, openAI, openAIResponses, anthropic} {
			bodies = append(bodies, server.AppendRequest(nil, edited, dialect.Sending{Profile: dialect.Profile{Vision: true}}))
		}
		for _, sent := range bodies {
			s := string(sent)
			if !valid(s) || strings.Contains(s, "ecret") || strings.Contains(s, "AAAA") || strings.Count(s, `\"hidden\"\n`) != 2 || !strings.Contains(s, "a picture") {
				t.Errorf("%s sent %s", c.Name(), s)
			}
		}
	}
}

func TestARewriteIsReadAsItsOriginalWas(t *testing.T) {
	req, err := messages.ReadCountRequest([]byte(`{"model":"m",` + hello + `}`)) // It has no max_tokens.
	if err != nil {
		t.Fatal(err)
	}
	edit := dialect.Edit{Span: slices.Collect(req.Spans())[0], Text: "ho"}
	edited, err := req.Rewrite([]dialect.Edit{edit})
	if err != nil || string(edited.Messages[0].Parts[0].Text) != "ho" {
		t.Fatalf("got %+v and the error %v", edited, err)
	}
	if _, err := req.Rewrite([]dialect.Edit{edit, edit}); err == nil {
		t.Error("two edits of one span were applied")
	}
	if _, err := edited.Rewrite([]dialect.Edit{edit}); err == nil {
		t.Error("an edit of the original was applied to the rewrite")
	}
}

func TestALongAgentSessionIsWithinTheLimits(t *testing.T) {
	turn := dialecttest.AgentTurn(1, "m")
	turn.Rounds = 3000
	for _, c := range codecs {
		req, err := c.ReadRequest(bodyFor(c, turn))
		if err != nil {
			t.Fatalf("%s: %v", c.Name(), err)
		}
		for _, server := range []dialect.Server{chat.Server{}, openAI, openAIResponses, anthropic} {
			if sent := server.AppendRequest(nil, req, dialect.Sending{}); len(sent) > req.SentBytes || req.SentBytes > len(req.Body)*5/4 {
				t.Errorf("%s to %T: %d bytes became %d, and %d were expected", c.Name(), server, len(req.Body), len(sent), req.SentBytes)
			}
		}
	}
}

func TestRequestsOfTooManyPiecesAreRefusedByName(t *testing.T) {
	user := func(part string) string { return `"messages":[{"role":"user","content":[` + part + `]}]` }
	for want, members := range map[string]string{
		"messages.0.content: too many messages, blocks": user(strings.Repeat(`{"type":"text","text":"a"},`, 20_000) + "{}"),
		"values, which is the limit for its size":       `"x":[` + strings.Repeat("1,", 400_000) + `1]`,
		"invalid UTF-8 in more than":                    `"system":"` + strings.Repeat("a\xff", 100_000) + `"`,
		"messages.0.content.0: has too many quotes":     user(`{"type":"server_tool_use","input":"` + strings.Repeat(`\"`, 1<<20) + `"}`),
	} {
		if _, err := asMessages.ReadRequest(body(asMessages, members)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
