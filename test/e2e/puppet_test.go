package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

const (
	countPath      = "/v1/messages/count_tokens"
	embeddingsPath = "/v1/embeddings"
)

// newPuppetBox is newBox with an engine that obeys the orders in each prompt. The box has no scripted engine.
func newPuppetBox(t *testing.T, opts enginetest.Options, more ...string) (*box, *enginetest.Puppet) {
	t.Helper()
	t.Parallel()
	puppet := enginetest.NewPuppet(t, opts)
	d := harness.Start(t, harness.Attached(puppet.URL)+strings.Join(more, "\n")+"\n")
	return &box{Daemon: d, key: d.Client("ci")}, puppet
}

// manner is a dialect, streamed or not.
type manner struct {
	harness.Dialect
	stream bool
}

var (
	streamedManners   = []manner{{harness.Messages, true}, {harness.Chat, true}, {harness.Responses, true}}
	unstreamedManners = []manner{{harness.Messages, false}, {harness.Chat, false}, {harness.Responses, false}}
	allManners        = append(streamedManners[:3:3], unstreamedManners...)
)

func (m manner) String() string {
	if m.stream {
		return m.Name + " streamed"
	}
	return m.Name + " unstreamed"
}

// ordering renders a request that carries orders for a puppet.
func (m manner) ordering(orders enginetest.Orders, maxTokens int) string {
	return m.Body(harness.Ask{Prompt: orders.Prompt(), MaxTokens: maxTokens, Stream: m.stream})
}

// delivered is the number of a puppet's tokens in an answer.
func (m manner) delivered(answer string) int64 {
	return int64(strings.Count(m.Text(answer), enginetest.Word))
}

// postWithin is a request that is given up, with a status of 0, after a time.
func (b *box) postWithin(t *testing.T, limit time.Duration, path, key, body string) harness.Response {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	resp, err := b.Open(ctx, http.MethodPost, path, key, body)
	if err != nil {
		return harness.Response{Body: err.Error()}
	}
	return harness.Read(resp)
}

// rowsOf lists a client's receipts, newest first.
func (b *box) rowsOf(client string) []gjson.Result {
	return b.Admin(http.MethodGet, "/requests?limit=1000&client="+client, nil).Get("requests").Array()
}

// brief describes an answer by its status and the end of its body.
func brief(r harness.Response) string {
	return fmt.Sprintf("%d %q", r.Status, r.Body[max(0, len(r.Body)-300):])
}

var engineFailures = []enginetest.Failure{
	enginetest.ServerError, enginetest.RequestError, enginetest.ErrorAfterUsage, enginetest.Garbage, enginetest.EarlyEnd, enginetest.Disconnect,
}

func embeddingOf(orders enginetest.Orders) string {
	return fmt.Sprintf(`{"model":"coder","input":%q}`, orders.Prompt())
}
