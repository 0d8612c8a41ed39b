package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

var smallWindow = enginetest.Options{OwnedBy: "vllm", ContextTokens: 8192, Tokenize: true}

func TestASpentClientGetsAnEstimateAndNoTokenizer(t *testing.T) {
	b, puppet := newPuppetBox(t, smallWindow)
	want(t, b.post(countPath, turn("hi", 10, false)), http.StatusOK, "input_tokens")
	before := puppet.Tokenizer().Requests
	b.Limit("ci", "day", "0")
	want(t, b.post(countPath, turn("hello", 10, false)), http.StatusOK, "input_tokens")
	equal(t, "requests to the tokenizer", puppet.Tokenizer().Requests, before)
}

func TestTheTokenizerIsNeverSentMuchMoreThanTheWindow(t *testing.T) {
	b, puppet := newPuppetBox(t, smallWindow)
	const generousBytesPerToken = 32
	huge := strings.Repeat("abc ", 500_000)
	tool := `"tools":[{"name":"a","description":"` + huge + `","input_schema":{"type":"object"}}]`
	for name, ask := range map[string]harness.Ask{"a text": {Prompt: huge, MaxTokens: 10}, "a tool": {Prompt: "hi", MaxTokens: 10, Fields: tool}} {
		r := b.post(countPath, harness.Compress("gzip", harness.Messages.Body(ask)), "Content-Encoding", "gzip")
		if r.Status != http.StatusBadRequest && r.Get("input_tokens").Int() <= smallWindow.ContextTokens {
			t.Errorf("%s of 2 MB is neither refused nor counted as over the window: %s", name, brief(r))
		}
	}
	for _, dialect := range harness.Dialects {
		want(t, b.post(dialect.Path, dialect.Body(harness.Ask{Prompt: huge, MaxTokens: 100})), http.StatusBadRequest, "prompt is too long")
	}
	if sent := puppet.Tokenizer().LargestBytes; sent > generousBytesPerToken*int(smallWindow.ContextTokens) {
		t.Errorf("the tokenizer of a model with a window of %d tokens was sent %d bytes", smallWindow.ContextTokens, sent)
	}
}

func TestTheTokenizerIsAskedForOnlyAFewCountsAtOnce(t *testing.T) {
	b, puppet := newPuppetBox(t, smallWindow)
	keys := []string{b.key, b.Client("second"), b.Client("third")}
	var clients sync.WaitGroup
	for i := range 60 {
		clients.Go(func() {
			r := b.Do(http.MethodPost, countPath, keys[i%len(keys)], turn(fmt.Sprint("prompt ", i), 10, false))
			if r.Get("input_tokens").Int() == 0 && r.Header.Get("X-Should-Retry") != "true" {
				t.Errorf("a count is neither given nor put off: %s", brief(r))
			}
		})
	}
	clients.Wait()
	if load := puppet.Tokenizer(); load.Requests == 0 || load.MostAtOnce > 8 {
		t.Errorf("the tokenizer's load was %+v", load)
	}
}
