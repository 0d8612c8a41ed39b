package enginetest

import (
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// puppetAnswer is one answer of a Puppet.
type puppetAnswer struct {
	orders  Orders
	ctx     context.Context
	w       http.ResponseWriter
	zipper  *gzip.Writer // zipper is nil unless the answer is compressed.
	request gjson.Result
	prompt  int64
	choices int
	tokens  int // tokens is the length of each choice.
	finish  string
}

func perform(w http.ResponseWriter, r *http.Request, body []byte, orders Orders) {
	p := &puppetAnswer{orders: orders, ctx: r.Context(), w: w, request: gjson.ParseBytes(body), prompt: Tokens(body), tokens: orders.Tokens, finish: "stop"}
	p.choices = max(1, int(p.request.Get("n").Int()))
	if orders.Echo {
		p.tokens = 1
	}
	limit := int(p.request.Get("[max_completion_tokens,max_tokens].0").Int())
	if limit > 0 && p.tokens >= limit && !orders.IgnoreCap {
		p.tokens = limit
		p.finish = "length"
	}
	if !p.pause(orders.Delay) {
		return
	}
	if orders.Gzip {
		w.Header().Set("Content-Encoding", "gzip")
		p.zipper = gzip.NewWriter(w)
		defer p.zipper.Close()
	}
	w.Header().Set("Content-Type", "application/json")
	switch {
	case r.URL.Path == "/v1/embeddings":
		p.embed()
	case p.request.Get("stream").Bool() && !orders.OnePiece:
		p.stream()
	default:
		p.whole()
	}
}

// pause waits, and reports whether the caller is still there.
func (p *puppetAnswer) pause(wait time.Duration) bool {
	if wait > 0 {
		select {
		case <-time.After(wait):
		case <-p.ctx.Done():
		}
	}
	return p.ctx.Err() == nil
}

func (p *puppetAnswer) printf(format string, args ...any) {
	var out io.Writer = p.w
	if p.zipper != nil {
		out = p.zipper
	}
	fmt.Fprintf(out, format, args...)
}

// event sends one event of a stream at once. A failed write ends the request's context.
func (p *puppetAnswer) event(format string, args ...any) {
	p.printf("data: "+format+"\n\n", args...)
	if p.zipper != nil {
		_ = p.zipper.Flush()
	}
	_ = http.NewResponseController(p.w).Flush()
}

func (p *puppetAnswer) usage() string {
	output := int64(p.tokens * p.choices)
	honest := fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,"prompt_tokens_details":{"cached_tokens":0}}`, p.prompt, output, p.prompt+output)
	return cmp.Or(p.orders.Usage, honest)
}

// eachChunk calls send with each chunk's text, escaped for JSON, and its number of tokens.
// It reports whether the caller is still there.
func (p *puppetAnswer) eachChunk(send func(text string, tokens int)) bool {
	for left := p.tokens; left > 0; {
		if !p.pause(p.orders.Pace) {
			return false
		}
		tokens := min(left, max(1, p.orders.TokensPerChunk))
		text := strings.Repeat(Word, tokens)
		if p.orders.Echo {
			quoted := encode(p.request.Raw)
			text = quoted[1 : len(quoted)-1]
		}
		send(text, tokens)
		left -= tokens
	}
	return true
}

// logprobs is the member that a choice has for so many tokens, with its comma, if the request asks for it.
func (p *puppetAnswer) logprobs(tokens int) string {
	if !p.request.Get("logprobs").Bool() || tokens == 0 {
		return ""
	}
	const token = `{"token":"zqx zqx ","logprob":-0.5,"bytes":[122,113,120,32,122,113,120,32]`
	list := func(item string, n int) string { return strings.TrimSuffix(strings.Repeat(item+",", n), ",") }
	entry := token + `,"top_logprobs":[` + list(token+"}", int(p.request.Get("top_logprobs").Int())) + "]}"
	return `,"logprobs":{"content":[` + list(entry, tokens) + "]}"
}

func (p *puppetAnswer) stream() {
	const chunk = `{"id":"chatcmpl-puppet","object":"chat.completion.chunk","created":1,"model":"fake","choices":`
	p.w.Header().Set("Content-Type", cmp.Or(p.orders.StreamType, "text/event-stream"))
	listening := p.eachChunk(func(text string, tokens int) {
		for choice := range p.choices {
			p.event(chunk+`[{"index":%d,"delta":{"content":"%s"}%s}]}`, choice, text, p.logprobs(tokens))
		}
	})
	if !listening {
		return
	}
	switch p.orders.Failure {
	case "":
		for choice := range p.choices {
			p.event(chunk+`[{"index":%d,"delta":{},"finish_reason":%q}]}`, choice, p.finish)
		}
		p.event(chunk+`[],"usage":%s}`, p.usage())
		p.event("[DONE]")
	case ErrorAfterUsage:
		p.event(chunk+`[],"usage":%s}`, p.usage())
		p.event(failureJSON, http.StatusInternalServerError)
	case ServerError:
		p.event(failureJSON, http.StatusInternalServerError)
	case RequestError:
		p.event(failureJSON, http.StatusBadRequest)
	case Garbage:
		p.event("{not JSON")
	default:
		p.stopShort()
	}
}

const failureJSON = `{"error":{"message":"the engine was ordered to fail","code":%d}}`

// stopShort carries out the failures that send nothing more.
func (p *puppetAnswer) stopShort() {
	switch p.orders.Failure {
	case Disconnect:
		panic(http.ErrAbortHandler)
	case Silence:
		<-p.ctx.Done()
	case Crash:
		os.Exit(134)
	default:
	}
}

func (p *puppetAnswer) whole() {
	switch p.orders.Failure {
	case "":
	case ServerError, ErrorAfterUsage:
		p.w.WriteHeader(http.StatusInternalServerError)
		p.printf(failureJSON, http.StatusInternalServerError)
		return
	case RequestError:
		p.w.WriteHeader(http.StatusBadRequest)
		p.printf(failureJSON, http.StatusBadRequest)
		return
	default:
		p.printf(`{"choices":[`)
		p.stopShort()
		return
	}
	p.printf(`{"id":"chatcmpl-puppet","object":"chat.completion","created":1,"model":"fake","choices":[`)
	for choice := range p.choices {
		if choice > 0 {
			p.printf(",")
		}
		p.printf(`{"index":%d,"message":{"role":"assistant","content":"`, choice)
		if !p.eachChunk(func(text string, _ int) { p.printf("%s", text) }) {
			return
		}
		p.printf(`"},"finish_reason":%q%s}`, p.finish, p.logprobs(p.tokens))
	}
	p.printf(`],"usage":%s}`, p.usage())
}

// EmbeddingNumber is the text of each number in a Puppet's embedding.
const EmbeddingNumber = "0.012345678"

func (p *puppetAnswer) embed() {
	const batch = 4096
	p.printf(`{"object":"list","data":[{"object":"embedding","index":0,"embedding":[%s`, EmbeddingNumber)
	for left := p.orders.Numbers - 1; left > 0 && p.ctx.Err() == nil; left -= batch {
		p.printf("%s", strings.Repeat(","+EmbeddingNumber, min(left, batch)))
	}
	p.printf(`]}],"usage":%s}`, p.usage())
}
