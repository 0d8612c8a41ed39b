package engine

import (
	"errors"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
)

// tokenizing attaches a server whose /tokenize and /apply-template are handled by answer.
func tokenizing(t *testing.T, ownedBy string, answer http.HandlerFunc) *Model {
	fake := enginetest.Handler(enginetest.Options{OwnedBy: ownedBy})
	m := start(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/tokenize" || r.URL.Path == "/apply-template" {
			_, _ = io.Copy(io.Discard, r.Body)
			answer(w, r)
		} else {
			fake.ServeHTTP(w, r)
		}
	}))
	ready(t, m)
	return m
}

func TestEveryFormOfATokenizersAnswerIsCounted(t *testing.T) {
	for answer, want := range map[string]int64{
		`{"count":3,"max_model_len":9,"tokens":[1,2,3]}`: 3,
		`{"tokens":[1,2],"x":{"count":7},"count":2}`:     2,
		`{"x":"count","y":5,"tokens":[1,2,3,4]}`:         4,
		`{"tokens":[{"id":1,"piece":[2,3]},{"id":2}]}`:   2,
		`{"tokens":[]}`: 0,
		`{"count":"x"}`: -1,
		`[1,2]`:         -1,
	} {
		m := tokenizing(t, "", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) })
		got, err := m.CountTokens(t.Context(), []byte(hello))
		if want < 0 && !errors.Is(err, ErrNoTokenizer) || want >= 0 && (err != nil || got != want) {
			t.Errorf("%s: got %d: %v", answer, got, err)
		}
	}
}

func TestATokenizersEndlessAnswerIsAnErrorAndTakesLittleMemory(t *testing.T) {
	tokens := []byte(strings.Repeat("12345,", 1000))
	for _, kind := range []string{driver.VLLM, driver.LlamaCpp} {
		m := tokenizing(t, kind, func(w http.ResponseWriter, _ *http.Request) {
			_, err := io.WriteString(w, `{"prompt":"x","tokens":[`)
			for err == nil {
				_, err = w.Write(tokens)
			}
		})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		n, err := m.CountTokens(t.Context(), []byte(hello))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || errors.Is(err, ErrNoTokenizer) || allocated > 8<<20 {
			t.Errorf("%s: counted %d with %d bytes: %v", kind, n, allocated, err)
		}
	}
}
