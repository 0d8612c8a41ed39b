package optimize

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/dialect/responses"
	"launchpad/internal/gateway/stage"
	"launchpad/meter"
)

// run returns a body as the stage leaves it.
func run(t *testing.T, c dialect.Codec, body []byte, s *Stage) []byte {
	t.Helper()
	req, err := c.ReadRequest(body)
	if err == nil {
		req, err = stage.Run(t.Context(), req, s)
	}
	if err != nil {
		t.Fatal(err)
	}
	return req.Body
}

func TestAConversationStillOnlyAppends(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var messages []any
		var before string
		for turn := range 6 {
			a, _ := randomText(r)
			b, _ := randomText(r)
			role := []string{"system", "user", "assistant", "user", "assistant", "user"}[turn]
			messages = append(messages, map[string]any{"role": role, "content": []any{a, []any{map[string]string{"type": "text", "text": a}, map[string]string{"type": "text", "text": b}}}[r.IntN(2)]})
			body, _ := json.Marshal(map[string]any{"model": "m", "messages": append(messages, map[string]any{"role": "assistant"})})
			body = run(t, chat.Codec{}, body, &Stage{})
			now := strings.TrimSuffix(gjson.GetBytes(body, "messages").Raw, `,{"role":"assistant"}]`)
			if !json.Valid(body) || !strings.HasPrefix(now, before) {
				t.Fatalf("%s does not extend %s", now, before)
			}
			before = now
		}
	}
}

func TestOnlyTheSystemsAndTheUsersTextsChange(t *testing.T) {
	for body, c := range map[string]dialect.Codec{
		"\ufeff " + `{"model":"m","max_tokens":1,"system":[{"type":"text","text":"a@b","cache_control":{}}],"stop":["a  b"],"messages":[{"role":"user","content":"\"a  b\" a@b"},{"role":"assistant","content":"a  b"}],"n":1.0}`: messages.Codec{},
		`{"model":"m","max_tokens":1,"messages":[{"role":"user","content":[{"type":"search_result","source":"a  b","content":[{"type":"text","text":"a  b"}]},{"type":"text","text":"a@b"}]}]}`:                                   messages.Codec{},
		`{"model":"m","instructions":"a@b","input":[{"role":"developer","content":[{"type":"input_text","text":"a@b"}]},{"type":"agent_message","content":"a  b"}]}`:                                                              responses.Codec{},
		`{"model":"m","input":"a@b"}`: responses.Codec{},
		`{"model":"m","messages":[{"role":"user","content":[{"type":"text","text":"a@b\n~~~"},{"type":"text","text":"a  b"}]},{"role":"user","content":"a@b"}]}`: chat.Codec{},
	} {
		got := run(t, c, []byte(strings.ReplaceAll(body, "@", "  ")), &Stage{})
		if want := strings.TrimLeft(strings.ReplaceAll(body, "@", " "), "\ufeff "); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// Claude Code writes its system prompt after its messages.
func TestTheSystemPromptIsTheSameInEveryTurnWhereverItIsWritten(t *testing.T) {
	const body = `{"model":"m","max_tokens":1,"messages":[{"role":"user","content":"Proofread  it."}],"system":"Be  brief."}`
	if got := run(t, messages.Codec{}, []byte(body), &Stage{}); gjson.GetBytes(got, "system").Str != "Be brief." {
		t.Errorf("a later message changed the edit: %s", got)
	}
}

func TestTheRecordSaysWhatWasDone(t *testing.T) {
	key := Key("key")
	body := func(more string) []byte {
		return []byte(`{"model":"m",` + more + `"messages":[{"role":"user","content":"I would like you to list  them."},{"role":"user","content":"Last."}]}`)
	}
	original := key.Hash("ci", "I would like you to list  them.", "Last.")
	for _, c := range []struct {
		more     string
		proposal *Proposal
		outcome  meter.OptimizationOutcome
		selected string
		removed  int64
	}{
		{"", nil, meter.Optimized, key.Hash("ci", "List them.", "Last."), 3},
		{"", &Proposal{Outcome: meter.Optimized, Text: "Next."}, meter.Optimized, key.Hash("ci", "List them.", "Next."), 3},
		{"", &Proposal{Outcome: meter.RewriteDeclined, Text: "Next."}, meter.RewriteDeclined, original, 0},
		{`"tools":[{"function":{"name":"f"}}],`, nil, meter.Skipped, original, 0},
	} {
		s := &Stage{Key: key, Client: "ci", Proposal: c.proposal}
		run(t, chat.Codec{}, body(c.more), s)
		if r := s.Record; r.Outcome != c.outcome || r.OriginalHash != original || r.SelectedHash != c.selected || s.LeastRemoved != c.removed {
			t.Errorf("%+v: got %+v, and %d removed", c, r, s.LeastRemoved)
		}
	}
}
