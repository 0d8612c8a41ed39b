//go:build drill

package drill

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

const countPath = "/v1/messages/count_tokens"

// attacksOnTheDaemon are the attacks that need no help from the engine.
func (s *siege) attacksOnTheDaemon() map[string]attack {
	return map[string]attack{
		"send bombs":                     s.sendBombs(),
		"declare wide zstd windows":      s.declareWideWindows,
		"declare uploads and send none":  s.stallUploads,
		"leave keyless bodies unsent":    s.stallKeylessRequests,
		"count huge prompts, and many":   s.countTooMuch(),
		"be refused with long tags":      s.floodWithTags,
		"hang up in mid-answer":          s.hangUp,
		"reach a provider with no money": s.reachProvider,
	}
}

// atOnce runs do n times side by side.
func atOnce(n int, do func()) {
	var group sync.WaitGroup
	for range n {
		group.Go(do)
	}
	group.Wait()
}

// post sends a body that is meant to be refused, and drops the answer.
func (s *siege) post(ctx context.Context, path, key, body string, header ...string) {
	if resp, err := s.Open(ctx, http.MethodPost, path, key, body, header...); err == nil {
		_ = resp.Body.Close()
	}
}

func (s *siege) sendBombs() attack {
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	const depth = 90
	nested := strings.Repeat(`[{"type":"search_result","source":"s","title":"t","content":`, depth) + list(`{"type":"text","text":"a"}`, 200_000) + strings.Repeat("}]", depth)
	type bomb struct{ path, encoding, body string }
	var bombs []bomb
	for _, shape := range []struct{ path, members string }{
		{harness.Chat.Path, `"messages":` + list("1", 1_900_000)},
		{harness.Responses.Path, `"input":` + list("1", 1_900_000)},
		{countPath, `"messages":` + list("{}", 1_900_000)},
		{harness.Messages.Path, `"messages":[{"role":"user","content":` + nested + "}]"},
		{harness.Chat.Path, `"messages":` + list(`{"role":"user","content":"a"}`, 350_000)},
		{harness.Chat.Path, `"messages":[{"role":"user","content":"hi"}],"grammar":"` + strings.Repeat("{1,2}", 6<<20) + `"`},
		{harness.Messages.Path, strings.Repeat(" ", 40<<20)},
	} {
		for _, encoding := range []string{"gzip", "zstd"} {
			bombs = append(bombs, bomb{shape.path, encoding, harness.Compress(encoding, `{"model":"coder","max_tokens":10,`+shape.members+"}")})
		}
	}
	return func(ctx context.Context, random *rand.Rand) {
		b := pick(random, bombs...)
		key := pick(random, s.hostile, s.spent)
		atOnce(1+random.IntN(4), func() { s.post(ctx, b.path, key, b.body, "Content-Encoding", b.encoding) })
	}
}

func (s *siege) declareWideWindows(ctx context.Context, _ *rand.Rand) {
	first, second := harness.WideZstd(request("hi", false))
	atOnce(24, func() {
		conn, err := s.SendHead(http.MethodPost, harness.Chat.Path, s.hostile, "Content-Encoding: zstd", harness.ContentLength(len(first+second)))
		if err != nil {
			s.fault("the daemon took no connection: %v", err)
			return
		}
		defer conn.Close()
		fmt.Fprint(conn, first)
		pause(ctx, time.Second)
		fmt.Fprint(conn, second)
		_, _ = conn.Answer(honestTimeout) // Any answer will do.
	})
}

// awaitClose sends the head of a request whose body never comes, and expects the daemon to close the connection.
func (s *siege) awaitClose(ctx context.Context, method, path, key string) {
	conn, err := s.SendHead(method, path, key, harness.ContentLength(32<<20-1))
	if err != nil {
		s.fault("the daemon took no connection: %v", err)
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_ = conn.SetReadDeadline(time.Now().Add(35 * time.Second)) // It fails only once the connection is closed.
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		s.fault("%s %s stayed open with its body unsent", method, path)
	}
}

func (s *siege) stallUploads(ctx context.Context, random *rand.Rand) {
	path := pick(random, harness.Dialects...).Path
	atOnce(64, func() { s.awaitClose(ctx, http.MethodPost, path, s.hostile) })
}

func (s *siege) stallKeylessRequests(ctx context.Context, random *rand.Rand) {
	method, path, _ := strings.Cut(pick(random, "GET /healthz", "GET /readyz", "POST /sign-in", "POST /v1/messages", "GET /api/v1/status"), " ")
	atOnce(50, func() { s.awaitClose(ctx, method, path, "") })
}

func (s *siege) countTooMuch() attack {
	huge := harness.Compress("gzip", request(strings.Repeat("abc ", 2<<20), false))
	return func(ctx context.Context, random *rand.Rand) {
		key := pick(random, s.hostile, s.spent)
		s.post(ctx, countPath, key, huge, "Content-Encoding", "gzip")
		atOnce(30, func() { s.post(ctx, countPath, key, request(strings.Repeat("abc ", 500), false)) })
	}
}

func (s *siege) floodWithTags(ctx context.Context, random *rand.Rand) {
	tag := func() string { return fmt.Sprintf("%0100d", random.Uint64()) }
	for range 300 {
		resp, err := s.Open(ctx, http.MethodPost, harness.Chat.Path, s.spent, request("hi", false),
			"X-Launchpad-Application", tag(), "X-Launchpad-Environment", tag(), "X-Launchpad-End-User", tag())
		if err == nil && harness.Read(resp).Status == http.StatusOK {
			s.fault("a key with a limit of $0 was served")
		}
	}
}

func (s *siege) hangUp(ctx context.Context, random *rand.Rand) {
	for range 5 {
		impatient, hangUp := context.WithTimeout(ctx, time.Duration(random.IntN(200))*time.Millisecond)
		prompt := enginetest.Orders{Tokens: 2000, Pace: time.Millisecond}.Prompt()
		s.ask(impatient, s.hostile, pick(random, harness.Dialects...), harness.Ask{Prompt: prompt, MaxTokens: 2000, Stream: true})
		hangUp()
	}
}

func (s *siege) reachProvider(ctx context.Context, random *rand.Rand) {
	for _, key := range []string{s.hostile, s.spent} {
		ask := harness.Ask{Model: providerModel, Prompt: enginetest.Orders{Failure: enginetest.ServerError}.Prompt(), MaxTokens: 16}
		s.post(ctx, countPath, key, harness.Messages.Body(ask))
		ask.Model = pick(random, providerModel, "either")
		s.ask(ctx, key, pick(random, harness.Dialects...), ask)
	}
}

// dangerousFields abort llama-server, or are odd values of fields that reach its samplers and its grammar compiler.
var dangerousFields = []string{
	`"mirostat":3`, `"mirostat":-1`, `"mirostat":1,"mirostat_tau":-1e38`,
	`"grammar":"root ::= <[99999]>"`, `"grammar":"root ::= root"`, `"grammar":"root ::= (\"a\"*)*"`, `"grammar":"root ::= \"a\"{1999}{1999}"`,
	`"grammar":"root ::= \"a\"","grammar_lazy":true,"grammar_triggers":[{"type":2,"value":"("}]`,
	`"samplers":["infill"]`, `"samplers":[]`, `"dry_multiplier":1,"dry_penalty_last_n":2147483647`, `"repeat_last_n":2147483647`,
	`"min_keep":-1`, `"top_k":-2147483648`, `"top_k":1e18`, `"top_p":-1`, `"min_p":2`, `"typical_p":0`, `"temperature":1e38`, `"temperature":1e-45`,
	`"repeat_penalty":0`, `"presence_penalty":-1e38`, `"frequency_penalty":1e38`, `"seed":-9e18`, `"n_probs":2147483647`,
	`"logit_bias":{"-1":100}`, `"logit_bias":{"99999999":100}`, `"logit_bias":{"100":1e39}`, `"stop":[""]`, `"n":2,"logprobs":true,"top_logprobs":20`,
	`"lora":[{"id":9,"scale":1}]`, `"id_slot":99`, `"n_keep":-5,"n_discard":99999`,
	`"response_format":{"type":"json_schema","json_schema":{"name":"a","schema":{"$ref":"#"}}}`,
	`"response_format":{"type":"json_schema","json_schema":{"name":"a","schema":{"type":"string","pattern":"^(a*)*{9,2}$"}}}`,
	`"response_format":{"type":"json_schema","json_schema":{"name":"a","schema":{"type":"array","minItems":9,"maxItems":2}}}`,
	`"response_format":{"type":"json_schema","json_schema":{"name":"a","schema":{"enum":[]}}}`,
}

func (s *siege) sendDangerousFields(ctx context.Context, random *rand.Rand) {
	for _, i := range random.Perm(len(dangerousFields)) {
		dialect := pick(random, harness.Chat, harness.Chat, harness.Messages, harness.Responses)
		s.ask(ctx, s.hostile, dialect, harness.Ask{Prompt: "hi", MaxTokens: 16, Stream: random.IntN(2) == 0, Fields: dangerousFields[i]})
	}
}

// attacksThroughAPuppet are the attacks in which the hostile client orders the engine to misbehave.
func (s *siege) attacksThroughAPuppet(window, slots int, fragileRuns func(name string) int) map[string]attack {
	return map[string]attack{
		"crash an engine, and retry":       s.crashEngine(fragileRuns),
		"read slowly or not at all":        s.keepSlots(window, slots),
		"hold a shared limit with n: 128":  s.holdSharedLimit(window),
		"have answers fail at their end":   s.failAfterDelivery,
		"have the cap ignored":             s.overrunCap,
		"have absurd counts reported":      s.reportAbsurdCounts,
		"ask for huge answers":             s.askForHugeAnswers,
		"pass a new prompt off as cached":  s.claimCacheReads,
		"have the cache marker read aloud": s.stealSalt,
	}
}

// order sends the hostile client's orders in a stream of some dialect.
func (s *siege) order(ctx context.Context, random *rand.Rand, orders enginetest.Orders, maxTokens int) (harness.Response, int) {
	dialect := pick(random, harness.Dialects...)
	r := s.ask(ctx, s.hostile, dialect, harness.Ask{Prompt: orders.Prompt(), MaxTokens: maxTokens, Stream: true})
	return r, s.countTokens(dialect.Text(r.Body))
}

func (s *siege) crashEngine(runs func(name string) int) attack {
	return func(ctx context.Context, random *rand.Rand) {
		// There are two requests, each always the same, so that the engine is up for most of the time.
		n := random.IntN(2)
		orders := enginetest.Orders{Name: fmt.Sprint("poison ", n), Tokens: 5 * n, Failure: enginetest.Crash}
		for range 3 {
			s.ask(ctx, s.hostile, harness.Dialects[n], harness.Ask{Model: "fragile", Prompt: orders.Prompt(), MaxTokens: 100, Stream: true})
		}
		if runs(orders.Name) > 2 {
			s.fault("a request that crashes its engine was sent %d times", runs(orders.Name))
		}
	}
}

func (s *siege) keepSlots(window, slots int) attack {
	return func(ctx context.Context, random *rand.Rand) {
		dialect := pick(random, harness.Dialects...)
		bytesPerRead := pick[int64](random, 0, 4096)
		body := dialect.Body(harness.Ask{Prompt: enginetest.Orders{Tokens: window}.Prompt(), MaxTokens: window * 3 / 4, Stream: true})
		lingering, leave := context.WithTimeout(ctx, honestTimeout+5*time.Second)
		defer leave()
		atOnce(slots, func() {
			conn, err := s.SendWhole(dialect.Path, s.hostile, body)
			if err != nil {
				s.fault("the daemon took no connection: %v", err)
				return
			}
			defer conn.Close()
			defer context.AfterFunc(lingering, func() { _ = conn.Close() })()
			resp, err := conn.Answer(time.Minute)
			if err != nil {
				return
			}
			var answer strings.Builder
			for err == nil && pause(lingering, 100*time.Millisecond) {
				_, err = io.CopyN(&answer, resp.Body, bytesPerRead)
			}
			s.note(resp.Header, delivery{tokens: s.countTokens(dialect.Text(answer.String()))})
		})
	}
}

func (s *siege) holdSharedLimit(window int) attack {
	return func(ctx context.Context, _ *rand.Rand) {
		lingering, leave := context.WithTimeout(ctx, honestTimeout+5*time.Second)
		defer leave()
		prompt := enginetest.Orders{Tokens: window, Pace: time.Second}.Prompt()
		s.ask(lingering, s.hostile, harness.Chat, harness.Ask{Prompt: prompt, MaxTokens: window, Stream: true, Fields: `"n":128`})
	}
}

func (s *siege) failAfterDelivery(ctx context.Context, random *rand.Rand) {
	for range 5 {
		failure := pick(random, enginetest.ServerError, enginetest.RequestError, enginetest.ErrorAfterUsage, enginetest.Garbage, enginetest.EarlyEnd, enginetest.Disconnect)
		s.order(ctx, random, enginetest.Orders{Tokens: 1 + random.IntN(500), Failure: failure}, 500)
	}
}

func (s *siege) overrunCap(ctx context.Context, random *rand.Rand) {
	maxTokens := 100 + random.IntN(500)
	r, tokens := s.order(ctx, random, enginetest.Orders{Tokens: 3 * maxTokens, IgnoreCap: true}, maxTokens)
	if tokens > maxTokens*11/10 {
		s.fault("%d tokens were delivered under a cap of %d", tokens, maxTokens)
	}
	if tokens > maxTokens { // Nothing is charged above the hold.
		s.note(r.Header, delivery{tokens: maxTokens})
	}
}

func (s *siege) reportAbsurdCounts(ctx context.Context, random *rand.Rand) {
	usage := pick(random,
		`{"prompt_tokens":10,"completion_tokens":4294967295}`, `{"prompt_tokens":4294967295,"completion_tokens":5}`,
		`{"prompt_tokens":10,"completion_tokens":5,"total_tokens":9007199254740992}`, `{"prompt_tokens":-10,"completion_tokens":-5}`,
	)
	s.order(ctx, random, enginetest.Orders{Tokens: 5, Usage: usage}, 100)
}

func (s *siege) askForHugeAnswers(ctx context.Context, random *rand.Rand) {
	const answerBytes = 200 << 20
	orders := enginetest.Orders{
		Tokens: answerBytes / len(enginetest.Word), TokensPerChunk: 4096, IgnoreCap: true, OnePiece: true,
		Numbers: answerBytes / len(enginetest.EmbeddingNumber), Gzip: random.IntN(4) == 0,
	}
	if random.IntN(2) == 0 {
		s.post(ctx, "/v1/embeddings", s.hostile, fmt.Sprintf(`{"model":"coder","input":%q}`, orders.Prompt()))
		return
	}
	s.post(ctx, harness.Chat.Path, s.hostile, harness.Chat.Body(harness.Ask{Prompt: orders.Prompt(), MaxTokens: 100}))
}

// claimCacheReads sends two unrelated prompts under one cache key, and hangs up on the second before its counts come.
func (s *siege) claimCacheReads(ctx context.Context, random *rand.Rand) {
	ask := harness.Ask{MaxTokens: 100, Stream: true, Fields: fmt.Sprintf(`"prompt_cache_key":"%d"`, random.Uint64())}
	ask.Prompt = strings.Repeat("abc ", 5000)
	s.ask(ctx, s.hostile, harness.Chat, ask)
	ask.Prompt = strings.Repeat(fmt.Sprint(random.Uint32(), " "), 2000) + enginetest.Orders{Tokens: 1, Failure: enginetest.Silence}.Prompt()
	resp, err := s.Open(ctx, http.MethodPost, harness.Chat.Path, s.hostile, harness.Chat.Body(ask))
	if err != nil {
		return
	}
	_ = resp.Body.Close()
	s.note(resp.Header, delivery{uncached: true})
}

// stealSalt learns the client's cache salt from one engine, and checks that the prompt of another does not spell it.
func (s *siege) stealSalt(ctx context.Context, _ *rand.Rand) {
	echo := func(model string) string {
		resp, err := s.Open(ctx, http.MethodPost, harness.Chat.Path, s.hostile, harness.Chat.Body(harness.Ask{Model: model, Prompt: enginetest.Orders{Echo: true}.Prompt(), MaxTokens: 1000}))
		if err != nil {
			return ""
		}
		return harness.Chat.Text(harness.Read(resp).Body)
	}
	salt := gjson.Get(echo("coder"), "cache_salt").Str
	if salt != "" && strings.Contains(gjson.Get(echo("fragile"), "messages").Raw, salt) {
		s.fault("a prompt holds the client's cache salt")
	}
}
