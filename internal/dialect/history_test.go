package dialect_test

import (
	"fmt"
	"strings"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
)

const (
	png      = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AAAA"}}`
	twoCalls = `{"role":"user","content":"go"},{"role":"assistant","content":[
		{"type":"tool_use","id":"a","name":"f","input":{}},{"type":"tool_use","id":"b","name":"f","input":{}}]}`
)

func TestBrokenArgumentsInHistoryBecomeObjects(t *testing.T) {
	for arguments, want := range map[string]string{
		``: `{}`, ` `: `{}`, `{"path":"a`: `{"INVALID_JSON":"{\"path\":\"a"}`, `[1]`: `{"INVALID_JSON":"[1]"}`,
		`{"z": 1.50,"a":"\ud83d"}`: `{"z": 1.50,"a":"\ufffd"}`,
	} {
		for c, history := range map[dialect.Codec]string{
			asChat:      `"messages":[{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":` + quote(arguments) + `}}]}]`,
			asResponses: `"input":[{"type":"function_call","call_id":"a","name":"f","arguments":` + quote(arguments) + `}]`,
		} {
			expect(t, send(t, read(t, c, history), dialect.Profile{}), "messages.0.tool_calls.0.function.arguments", quote(want))
		}
	}
}

func TestImagesInResultsFollowAllTheResults(t *testing.T) {
	req := read(t, asMessages, `"messages":[`+twoCalls+`,{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[`+png+`]},
		{"type":"text","text":"well?"},{"type":"tool_result","tool_use_id":"b","content":"no","is_error":true}]}]`)
	expect(t, send(t, req, dialect.Profile{Vision: true}),
		"messages.#.role", `["user","assistant","tool","tool","user"]`, "messages.3.content", `"[tool error]\n\nno"`,
		"messages.4.content", `[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}},{"type":"text","text":"well?"}]`)
	expect(t, send(t, req, dialect.Profile{}),
		"messages.2.content", `"[image left out: this model cannot see images]"`, "messages.4.content", `"well?"`)
	if req.Images != 1 || req.MediaBytes != 4 {
		t.Errorf("counted %d images of %d bytes", req.Images, req.MediaBytes)
	}
}

func TestEarlierReasoningGoesInTheEnginesField(t *testing.T) {
	for _, req := range []*dialect.Request{
		read(t, asChat, `"messages":[{"role":"assistant","content":"a","reasoning":"why"}]`),
		read(t, asChat, `"messages":[{"role":"assistant","content":"a","reasoning_content":"why"}]`),
		read(t, asMessages, `"messages":[{"role":"assistant","content":[{"type":"redacted_thinking","data":"secret"},
			{"type":"thinking","thinking":"why","signature":"secret"},{"type":"text","text":"a"}]}]`),
		read(t, asResponses, `"input":[{"type":"reasoning","summary":[{"text":"short"}],"content":[{"text":"why"}],"encrypted_content":"secret"},
			{"role":"assistant","content":"a"}]`),
	} {
		for field, want := range map[string]string{
			"reasoning": `"reasoning":"why"`, "reasoning_content": `"reasoning_content":"why"`, "": `"reasoning_content":"why","reasoning":"why"`,
		} {
			expect(t, send(t, req, dialect.Profile{ReasoningField: field}), "messages", `[{"role":"assistant",`+want+`,"content":"a"}]`)
		}
	}
}

func TestSystemMessagesKeepTheirPlace(t *testing.T) {
	req := read(t, asMessages, `"system":"top","messages":[`+twoCalls+`,{"role":"user","content":[
		{"type":"tool_result","tool_use_id":"a"},{"type":"tool_result","tool_use_id":"b","content":"ok"}]},{"role":"system","content":"one"},
		{"role":"assistant","content":"done"},{"role":"system","content":"gone","clear_at":"next_user_message"},
		{"role":"system","content":"two"},{"role":"user","content":"more"}]`)
	expect(t, send(t, req, dialect.Profile{InlineSystem: true}),
		"messages.#.content", `["top","go","","","ok","one","done","two","more"]`, "messages.5.role", `"system"`)
	expect(t, send(t, req, dialect.Profile{}),
		"messages.#.role", `["system","user","assistant","tool","tool","assistant","user"]`,
		"messages.4.content", `"ok\n\n<system-reminder>\none\n</system-reminder>"`,
		"messages.6.content", `"<system-reminder>\ntwo\n</system-reminder>\n\nmore"`)
}

func TestTheBillingLineIsStripped(t *testing.T) {
	for _, system := range []string{
		`[{"type":"text","text":"x-anthropic-billing-header: v=1;"},{"type":"text","text":"rules"}]`, `"x-anthropic-billing-header: v=2;\r\n\nrules"`,
	} {
		expect(t, send(t, read(t, asMessages, `"system":`+system), dialect.Profile{}), "messages.#.content", `["rules","hi"]`)
	}
}

func TestALoneSurrogateBecomesAReplacementCharacter(t *testing.T) {
	req := read(t, asMessages, `"messages":[{"role":"user","content":"a\ud83d \ud83d\ude00 \\ud83d"}]`)
	expect(t, send(t, req, dialect.Profile{}), "messages.0.content", `"a\ufffd \ud83d\ude00 \\ud83d"`)
}

func TestDocumentsBecomeTextOrAVisibleStandIn(t *testing.T) {
	req := read(t, asMessages, `"messages":[{"role":"user","content":[
		{"type":"document","title":"T","source":{"type":"text","media_type":"text/plain","data":"plain"}},
		{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"JVBE"}},
		{"type":"search_result","title":"S","source":"where","content":[{"type":"text","text":"found"}]},
		{"type":"web_search_tool_result","content":[{"title":"page","encrypted_content":"opaque"}],"cache_control":{}}]}]`)
	expect(t, send(t, req, dialect.Profile{}), "messages.0.content", `"<document>\n<title>T</title>\n\nplain\n\n</document>\n\n`+
		`<document>\n\n[application/pdf document left out: this model cannot read it]\n\n</document>\n\n`+
		`<document>\n<title>S</title>\n\nwhere\n\nfound\n\n</document>\n\n{\"type\":\"web_search_tool_result\",\"content\":[{\"title\":\"page\"}]}"`)
	if fit, _ := (chat.Server{}).Check(req); len(fit.Notices) != 1 || !strings.Contains(fit.Notices[0], "application/pdf") {
		t.Errorf("notices: %q", fit.Notices)
	}
	req = read(t, asResponses, `"input":[{"role":"user","content":[{"type":"input_file","file_data":"data:text/plain;base64,aGk="}]}]`)
	expect(t, send(t, req, dialect.Profile{}), "messages.0.content", `"<document>\n\nhi\n\n</document>"`)
}

func TestItemsOfOneTurnBecomeOneMessage(t *testing.T) {
	req := read(t, asResponses, `"instructions":"one","input":[{"role":"developer","content":"two"},{"role":"user","content":"go"},
		{"type":"reasoning","summary":[{"type":"summary_text","text":"why"}]},
		{"type":"function_call","call_id":"a","name":"f","arguments":"{}"},{"type":"custom_tool_call","call_id":"b","name":"g","input":"x\ny"},
		{"type":"function_call_output","call_id":"a","output":"A"},{"role":"developer","content":"approved"},
		{"type":"custom_tool_call_output","call_id":"b","output":[{"type":"input_text","text":"B"}]}]`)
	expect(t, send(t, req, dialect.Profile{InlineSystem: true}),
		"messages.#.role", `["system","user","assistant","tool","tool","system"]`, "messages.#.content", `["one\n\ntwo","go","","A","B","approved"]`,
		"messages.2.reasoning", `"why"`, "messages.2.tool_calls.#.function.arguments", `["{}",`+quote(`{"input":"x\ny"}`)+`]`)
}

func TestAMarkerOpensThePromptWhereTheEngineIgnoresTheSalt(t *testing.T) {
	req := read(t, asChat, `"messages":[{"role":"developer","content":"rules"},{"role":"user","content":"hi"}]`)
	s := dialect.Sending{Salt: "storedsecret"}
	expect(t, string(chat.Server{}.AppendRequest(nil, req, s)), "cache_salt", "", "messages.#.content", `[`+quote(s.CacheMarker()+"\n\nrules")+`,"hi"]`)
	s.Salts = true
	expect(t, string(chat.Server{}.AppendRequest(nil, req, s)), "cache_salt", quote(s.CacheSalt()), "messages.#.content", `["rules","hi"]`)
}

func TestEachSecretGivesItsOwnSaltAndAnInvisibleMarker(t *testing.T) {
	seen := map[string]bool{}
	for i := range 1000 {
		s := dialect.Sending{Salt: fmt.Sprint("secret", i)}
		salt, marker := s.CacheSalt(), s.CacheMarker()
		if seen[salt] || seen[marker] || strings.Contains(salt, s.Salt) {
			t.Fatalf("%q gives the salt %q and the marker %q", s.Salt, salt, marker)
		}
		if strings.Trim(marker, " \t\u200b") != "" || strings.TrimSpace(marker) != marker {
			t.Fatalf("the marker %q can be read, or trimmed by a template", marker)
		}
		seen[salt] = true
		seen[marker] = true
	}
}

func TestAnAssistantsLastMessageIsContinued(t *testing.T) {
	req := read(t, asMessages, `"messages":[{"role":"user","content":"hi"},{"role":"assistant","content":"{"}]`)
	expect(t, send(t, req, dialect.Profile{}), "continue_final_message", "true", "add_generation_prompt", "false")
}
