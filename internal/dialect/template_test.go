package dialect_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// A chunk whose id differs from the last one's matches no template, so the two streams take different paths.
func TestChunksThatRepeatAreReadAsAnyOthers(t *testing.T) {
	texts := []string{" word", "日本語", `line\n\"quoted\"\\`, `\u00e9\ud83d\ude00`, `\ud83d`, "\xff", "", `a"},"finish_reason":"length","x":{"y":"`, `a","refusal":"no`}
	forms := []string{
		`"choices":[{"index":0,"delta":{"content":"%s"},"logprobs":null,"finish_reason":null}]}`,
		`"system_fingerprint":"b1","choices":[{"delta":{"role":"assistant","content":"%s"}}],"usage":{"prompt_tokens":9,"completion_tokens":COUNT}}`,
		`"choices":[{"delta":{"content":null,"reasoning_content":"%s"}}],"timings":{"prompt_n":9,"predicted_n":COUNT},"extra":COUNT}`,
		`"choices":[{"delta":{"reasoning":"%s"}}] }`,
		`"choices":[{"index":1,"delta":{"content":"%s"}}],"timings":{"predicted_n":COUNT}}`,
		`"choices":[{"delta":{"content":"%s"}},{"index":1,"delta":{"content":"b"}}]}`,
		`"choices":[{"delta":{"content":"%s","reasoning":"both"}}]}`,
		`"choices":[{"delta":{"content":"%s","audio":"x"},"logprobs":{"content":[1]}}]}`,
		`"choices":[{"delta":{"content":"%s"},"token_ids":[1]}]}`,
		`"citations":["a"],"usage":{"completion_tokens":3},"choices":[{"delta":{"content":"%s"}}]}`,
		`"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":"f","arguments":"%s"}}]}}]}`,
	}
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 0))
		var repeating, differing []string
		for run := range 1 + r.IntN(4) {
			form := forms[r.IntN(len(forms))]
			for i := range 1 + r.IntN(5) {
				chunk := strings.ReplaceAll(fmt.Sprintf(form, texts[r.IntN(1+r.IntN(len(texts)))]), "COUNT", fmt.Sprint(run*5+i))
				if r.IntN(60) == 0 {
					chunk = chunk[:len(chunk)-1] + []string{`,"error":{"message":"no"}}`, ",}", "", "}}"}[r.IntN(4)]
				}
				repeating, differing = append(repeating, `{"id":"a",`+chunk), append(differing, fmt.Sprintf(`{"id":"%d.%d",%s`, run, i, chunk))
			}
		}
		const finish = `{"choices":[{"finish_reason":"stop"},{"index":1,"finish_reason":"stop"}]}`
		for _, c := range codecs {
			req := read(t, c, `"stream":true`)
			got, gotEnd, gotErr := relay(c, req, events(append(repeating, finish)...), 1<<20)
			want, wantEnd, wantErr := relay(c, req, events(append(differing, finish)...), 1<<20)
			if got != want || !reflect.DeepEqual(gotEnd, wantEnd) || (gotErr == nil) != (wantErr == nil) {
				t.Fatalf("seed %d, %s: %q\n got %s %+v %v\nwant %s %+v %v", seed, c.Name(), repeating, got, gotEnd, gotErr, want, wantEnd, wantErr)
			}
		}
	}
}
