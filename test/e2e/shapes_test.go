package e2e

import (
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
