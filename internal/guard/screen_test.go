package guard

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

const token = "ghp_" + "x7Kq2Lm9Zr4Tn8Vb1Pw5Yc3Hd6Fs0Gj2Qa9E"

var anyPlaceholder = regexp.MustCompile(placeholderPrefix + `[0-9a-f]{12}`)

func open(t testing.TB, policy Policy) *Guard {
	db, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	g, err := Open(db, []byte("key"))
	if err == nil {
		err = setting.ApplyUnaudited(db, func(change *setting.Change) error {
			_, err := g.SetPolicy(change, setting.Any, "", policy)
			return err
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func mask(t testing.TB, s *Screen, body string) (string, []Finding) {
	t.Helper()
	masked, findings, err := s.Mask(t.Context(), []byte(body))
	if err != nil || !json.Valid(masked) {
		t.Fatalf("%v: %s", err, masked)
	}
	return string(masked), findings
}

func TestEveryPartOfARequestIsMaskedAndNamed(t *testing.T) {
	g := open(t, Policy{Cards: true})
	message := func(role, block string) string {
		return `{"messages":[{"role":"` + role + `","content":[` + block + `]}]}`
	}
	for body, place := range map[string]string{
		`{"system":[{"type":"text","text":"§"}]}`:                                                           "the system prompt",
		`{"tools":[{"name":"f","input_schema":{"properties":{"§":{}}}}]}`:                                   "a tool's definition",
		`{"tools":[{"type":"function","function":{"description":"§"}}]}`:                                    "a tool's definition",
		`{"metadata":{"note":"§"}}`:                                                                         "the request's options",
		`{"input":["one","§"]}`:                                                                             "the text in message 2",
		`{"input":[{"type":"function_call_output","output":"§"}]}`:                                          "a tool result in message 1",
		`{"messages":[{"tool_calls":[{"type":"function","function":{"arguments":"{\"id\":\"a\\n§\"}"}}]}]}`: "a tool call in message 1",
		message("user", `{"type":"tool_result","content":[{"type":"text","text":"§"}]}`):                    "a tool result in message 1",
		message("user", `{"type":"document","source":{"type":"text","data":"§"}}`):                          "a document in message 1",
		message("assistant", `{"type":"tool_use","input":{"signature":["§"]}}`):                             "a tool call in message 1",
		message("assistant", `{"type":"thinking","thinking":"§","signature":"s"}`):                          "the model's reasoning in message 1",
	} {
		for _, spelling := range []string{token, strings.Replace(token, "g", `\u0067`, 1)} {
			masked, findings := mask(t, g.Screen("ci", ""), strings.Replace(body, "§", spelling, 1))
			if strings.Contains(masked, token[4:]) || strings.Contains(masked, `"signature":"s"`) || Describe(findings) != "github-pat in "+place {
				t.Errorf("%s became %s, with %q", body, masked, Describe(findings))
			}
		}
	}

	masked, _ := mask(t, g.Screen("ci", ""), message("assistant", `{"type":"tool_use","input":{"password":"Summer#2026","card":4111111111111111}}`))
	if len(anyPlaceholder.FindAllString(masked, -1)) != 2 {
		t.Errorf("a call's arguments became %s", masked)
	}
	file := `{"type":"file","file":{"file_data":"data:text/csv;base64,` + base64.StdEncoding.EncodeToString([]byte("a,"+token)) + `"}}`
	masked, _ = mask(t, g.Screen("ci", ""), message("user", file))
	_, encoded, _ := strings.Cut(masked, "base64,")
	if content, _ := base64.StdEncoding.DecodeString(strings.TrimRight(encoded, `"}]`)); !anyPlaceholder.Match(content) {
		t.Errorf("a file became %q", content)
	}
	sealed := `{"prompt_cache_key":"9fK2mQ7xLp0Zr4Tn8Vb1","input":[{"type":"reasoning","encrypted_content":"` + token + `"}]}`
	if masked, _ = mask(t, g.Screen("ci", ""), sealed); masked != sealed {
		t.Errorf("what is no content became %s", masked)
	}
}

func TestEachTurnIsMaskedAsTheLastWasAndOnlyForItsClient(t *testing.T) {
	g := open(t, Policy{})
	const first = `{"input":["DB_PASSWORD=Tr0ub4dor&3"`
	one, _ := mask(t, g.Screen("ci", ""), first+`]}`)
	two, _ := mask(t, g.Screen("ci", ""), first+`,"So it is Tr0ub4dor\u00263."]}`)
	other, _ := mask(t, g.Screen("other", ""), first+`]}`)
	if !strings.HasPrefix(two, strings.TrimSuffix(one, "]}")) || strings.Contains(two, "Tr0ub") || other == one {
		t.Errorf("the turns are %s and %s, and another client's is %s", one, two, other)
	}
}

func TestAnIgnoredKindIsNotFoundByAVaguerRule(t *testing.T) {
	body := `{"input":"GITHUB_TOKEN=` + token + `"}`
	if masked, _ := mask(t, open(t, Policy{Ignore: []string{"GitHub-PAT "}}).Screen("ci", ""), body); masked != body {
		t.Error(masked)
	}
}

func TestASecretIsFoundWhereALongTextIsCut(t *testing.T) {
	g := open(t, Policy{})
	for _, before := range []int{pieceBytes - 20, pieceBytes - pieceMargin - 20} {
		_, findings := mask(t, g.Screen("ci", ""), `{"input":"`+strings.Repeat(" ", before)+token+strings.Repeat(" ", 2*pieceMargin)+`"}`)
		if len(findings) != 1 {
			t.Errorf("after %d bytes: %v", before, findings)
		}
	}
}

func TestTooManySecretsAreRefused(t *testing.T) {
	var list strings.Builder
	for i := range maxSecrets + 1 {
		fmt.Fprintf(&list, "T%d ", i)
	}
	s := open(t, Policy{Patterns: []Pattern{{Name: "ticket", Text: `T\d+`, Regex: true}}}).Screen("ci", "")
	if _, _, err := s.MaskText(t.Context(), list.String(), ""); !errors.Is(err, ErrTooMany) {
		t.Error(err)
	}
}

// recorder gathers the texts of each kind of event.
type recorder struct {
	dialect.Writer
	texts map[dialect.EventKind]string
}

func (r recorder) Event(dst []byte, e *dialect.Event) []byte {
	r.texts[e.Kind] += e.Text.String() + string(e.Arguments) + e.Value.Get("delta").Get("partial_json").String()
	return dst
}

func TestSecretsArePutBackWhereverTheAnswerIsSplit(t *testing.T) {
	const secret = `pa"ss\wörd`
	g := open(t, Policy{Patterns: []Pattern{{Name: "odd", Text: secret}}})
	s := g.Screen("ci", "")
	placeholder, _, _ := s.MaskText(t.Context(), secret, "")
	const unknown = placeholderPrefix + "000000000000"
	text := "LL" + placeholder + placeholder + unknown + " SQL"
	arguments := `{"a":"` + placeholder + `"}`
	const restoredArguments = `{"a":"pa\"ss\\wörd"}`

	for size := 1; size <= len(text); size++ {
		got := recorder{texts: map[dialect.EventKind]string{}}
		w := s.Restore(got)
		send := func(kind dialect.EventKind, whole string) {
			for start := 0; start < len(whole); start += size {
				e := dialect.Event{Kind: kind, Text: span.Escape(whole[start:min(start+size, len(whole))])}
				if kind == dialect.NativeEvent {
					event := `{"delta":{"type":"input_json_delta","partial_json":"` + string(e.Text) + `"}}`
					e = dialect.Event{Kind: kind, Value: span.Outline([]byte(event), 2)}
				}
				w.Event(nil, &e)
			}
		}
		send(dialect.ReasoningDelta, text)
		send(dialect.NativeEvent, arguments)
		send(dialect.ArgumentsDelta, arguments)
		w.Event(nil, &dialect.Event{Kind: dialect.CallEnd, Arguments: []byte(arguments)})
		send(dialect.TextDelta, text)
		w.Flush(nil)
		for kind, want := range map[dialect.EventKind]string{
			dialect.ReasoningDelta: text, dialect.TextDelta: "LL" + secret + secret + unknown + " SQL",
			dialect.ArgumentsDelta: restoredArguments, dialect.CallEnd: restoredArguments, dialect.NativeEvent: restoredArguments,
		} {
			if got.texts[kind] != want {
				t.Fatalf("in pieces of %d, events of kind %d hold %s", size, kind, got.texts[kind])
			}
		}
	}
}

func TestASecretThatWasPutBackIsKnownWithoutItsName(t *testing.T) {
	g := open(t, Policy{})
	s := g.Screen("ci", "")
	masked, _, _ := s.MaskText(t.Context(), "DB_PASSWORD=Tr0ub4dor&3", "")
	s.Restore(recorder{texts: map[dialect.EventKind]string{}}).Event(nil, &dialect.Event{Text: span.Escape(masked)})
	for client, want := range map[string]int{"ci": 1, "other": 0} {
		if _, findings, _ := g.Screen(client, "").MaskText(t.Context(), "In summary, we log in with Tr0ub4dor&3.", ""); len(findings) != want {
			t.Errorf("for %s: %v", client, findings)
		}
	}
}

// Several people can have keys of one client, and all administrators share the Playground's.
func TestAPlaceholderIsPutBackOnlyForARequestThatHadItsSecret(t *testing.T) {
	g := open(t, Policy{})
	echo := func(text string) string {
		s := g.Screen("ci", "")
		masked, _, _ := s.MaskText(t.Context(), text, "")
		got := recorder{texts: map[dialect.EventKind]string{}}
		s.Restore(got).Event(nil, &dialect.Event{Kind: dialect.TextDelta, Text: span.Escape(masked)})
		return got.texts[dialect.TextDelta]
	}
	echo(token)
	placeholder := g.Screen("ci", "").placeholder(token)
	for text, want := range map[string]string{
		placeholder + " DB_PASSWORD=Tr0ub4dor&3": placeholder + " DB_PASSWORD=Tr0ub4dor&3",
		placeholder + " " + token:                token + " " + token,
	} {
		if got := echo(text); got != want {
			t.Errorf("%s came back as %s", text, got)
		}
	}
}

func TestAPlaceholderIsPutBackInItsConversationAfterItsSecretIsCleared(t *testing.T) {
	g := open(t, Policy{})
	first := g.Screen("ci", "")
	first.Continue("one")
	beside := g.Screen("ci", "")
	beside.Continue("one")
	placeholder, _, _ := first.MaskText(t.Context(), token, "")
	_, _, _ = beside.MaskText(t.Context(), "DB_PASSWORD=Tr0ub4dor&3", "")
	for conversation, want := range map[string]string{"one": token, "another": placeholder} {
		later := g.Screen("ci", "")
		later.Continue(conversation)
		got := recorder{texts: map[dialect.EventKind]string{}}
		later.Restore(got).Event(nil, &dialect.Event{Kind: dialect.TextDelta, Text: span.Escape(placeholder)})
		if got.texts[dialect.TextDelta] != want {
			t.Errorf("in conversation %s it came back as %s", conversation, got.texts[dialect.TextDelta])
		}
	}
}

func TestASecretIsReplacedInAMessageThatComesBeforeItsName(t *testing.T) {
	for _, others := range []int{0, fewSecrets} {
		env := "DB_PASSWORD=Tr0ub4dor&3"
		for i := range others {
			env += fmt.Sprintf(" DB_PASSWORD=Other#%dpass", i)
		}
		body := `{"messages":[{"role":"user","content":"Try Tr0ub4dor\u00263"},{"role":"user","content":"` + env + `"}]}`
		if masked, _ := mask(t, open(t, Policy{}).Screen("ci", ""), body); strings.Contains(masked, "Tr0ub4dor") {
			t.Errorf("beside %d other secrets: %s", others, masked)
		}
	}
}

// BenchmarkTurn screens a turn of 200 KB, whose tool results are this project's own source files.
func BenchmarkTurn(b *testing.B) {
	var results [][]byte
	files, _ := filepath.Glob("../dialect/*.go")
	for size := 0; size < 200_000; size += len(results[len(results)-1]) {
		code, err := os.ReadFile(files[len(results)])
		if err != nil {
			b.Fatal(err)
		}
		results = append(results, span.AppendText([]byte(`{"role":"tool"`), `,"content":`, span.EscapeBytes(code[:min(len(code), 5000)])))
	}
	history := append(bytes.Join(results[1:], []byte("},")), "},"...)
	everything := Policy{Cards: true, NationalIDs: true, Patterns: []Pattern{{Name: "code name", Text: "Blue Falcon"}}}
	for _, c := range []struct {
		name, opening string
		policy        Policy
		isAllNew      bool
	}{
		{name: "next turn"}, {name: "next turn with a secret", opening: token}, {name: "next turn with every detector", policy: everything},
		{name: "all new", isAllNew: true}, {name: "all new with a secret", opening: token, isAllNew: true},
	} {
		b.Run(c.name, func(b *testing.B) {
			g := open(b, c.policy)
			var body []byte
			for turn := 0; b.Loop(); turn++ {
				body = fmt.Appendf(body[:0], `{"messages":[{"role":"user","content":"%s"},%s%s,"name":"%d"}]}`, c.opening, history, results[0], turn)
				if c.isAllNew {
					g.scanned().InvalidateAll()
				}
				s := g.Screen("ci", "")
				for range 2 { // The gateway screens a request to decide where it goes, and again as it leaves.
					if _, _, err := s.Mask(b.Context(), body); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}

func TestAPasswordWithACommaIsMaskedPastIt(t *testing.T) {
	const body = `{"messages":[{"role":"user","content":"db:\n  password: Xk9mQ2pL,z(8Rt;v7\n  port: 5432"}]}`
	masked, _ := mask(t, open(t, Policy{}).Screen("ci", ""), body)
	if anyPlaceholder.ReplaceAllString(masked, "Xk9mQ2pL,z(8Rt;v7") != body || masked == body {
		t.Errorf("it became %s", masked)
	}
}
