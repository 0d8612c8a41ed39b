package stage_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/gateway/stage"
)

// replacer is a stage that replaces one word with another, or fails.
type replacer struct {
	old, new string
	err      error
	ran      bool
}

func (r *replacer) Edit(_ context.Context, req *dialect.Request) (edits []dialect.Edit, err error) {
	r.ran = true
	for s := range req.Spans() {
		if text := s.Text.String(); strings.Contains(text, r.old) {
			edits = append(edits, dialect.Edit{Span: s, Text: strings.ReplaceAll(text, r.old, r.new)})
		}
	}
	return edits, r.err
}

func request(t *testing.T) *dialect.Request {
	req, err := messages.Codec{}.ReadRequest([]byte(`{"model":"m","max_tokens":1,"messages":[{"role":"user","content":"one"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	return req
}

func TestEachStageSeesTheEditsBeforeIt(t *testing.T) {
	edited, err := stage.Run(t.Context(), request(t), &replacer{old: "one", new: "two"}, &replacer{old: "two", new: "three"})
	if err != nil {
		t.Fatal(err)
	}
	passedThrough := messages.Server{}.AppendRequest(nil, edited, dialect.Sending{})
	if !strings.Contains(string(passedThrough), `"content":"three"`) {
		t.Errorf("Anthropic would be sent %s", passedThrough)
	}
}

func TestARequestWithoutEditsIsNotCopied(t *testing.T) {
	req := request(t)
	if edited, err := stage.Run(t.Context(), req, &replacer{old: "absent"}); edited != req || err != nil {
		t.Errorf("got another request, or the error %v", err)
	}
}

func TestAStageThatRefusesStopsTheRest(t *testing.T) {
	refusal := errors.New("refused")
	later := &replacer{}
	if _, err := stage.Run(t.Context(), request(t), &replacer{err: refusal}, later); !errors.Is(err, refusal) || later.ran {
		t.Errorf("got the error %v; the later stage ran: %v", err, later.ran)
	}
}
