package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
)

func TestBodiesOfTinyPiecesAreRefusedAndReachNoEngine(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	for item, cause := range map[string]string{
		`1,`:                    "values, which is the limit for its size",
		`{"role":"assistant"},`: "too many messages, blocks, calls and tools",
	} {
		list := strings.Repeat(item, (1<<20)/len(item))
		want(t, b.post(chatPath, `{"model":"coder","messages":[`+list+`{}]}`), http.StatusBadRequest, cause)
	}
	equal(t, "requests to the engine", len(b.engine.Requests()), 0)
}

func TestNineChoicesWithTwentyLogprobsRunOnce(t *testing.T) {
	const entry = `"id":1,"token":"a","bytes":[97,98,99],"logprob":-1`
	token := `{` + entry + `,"top_logprobs":[` + strings.Repeat(`{`+entry+`},`, 19) + `{` + entry + `}]}`
	var choices []string
	for i := range 9 {
		choices = append(choices, fmt.Sprintf(`{"index":%d,"message":{"content":"a"},"finish_reason":"length","logprobs":{"content":[%s]}}`,
			i, strings.Repeat(token+",", 999)+token))
	}
	b := newBox(t, enginetest.Options{})
	b.engine.Queue(enginetest.Reply{Status: http.StatusOK,
		Body: `{"choices":[` + strings.Join(choices, ",") + `],"usage":{"prompt_tokens":5,"completion_tokens":9000}}`})
	r := b.post(chatPath, `{"model":"coder","n":9,"max_tokens":1000,"logprobs":true,"top_logprobs":20,"messages":[{"role":"user","content":"hi"}]}`)
	equal(t, "status", r.Status, http.StatusOK)
	equal(t, "logprobs of the last choice", r.Get("choices.8.logprobs.content.#").Int(), 1000)
	equal(t, "requests to the engine", len(b.engine.Requests()), 1)
}
