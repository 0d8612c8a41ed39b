//go:build agents

package engines

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// One process tries all the families, since a start of vLLM for each would take half an hour.
func TestEachFamilysAnswerIsUnderstoodByTheParsersChosenForIt(t *testing.T) {
	var cases []map[string]string
	for _, s := range samples {
		tools, reasoning := s.chosenParsers(t)
		cases = append(cases, map[string]string{"tools": tools, "reasoning": reasoning, "answer": s.answer})
	}
	input, _ := json.Marshal(cases) // Strings always encode.
	resultFile := filepath.Join(t.TempDir(), "results.json")
	cmd := python(t, "parse_answers.py", resultFile)
	cmd.Stdin = bytes.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	results, err := os.ReadFile(resultFile)
	if err != nil {
		t.Fatal(err)
	}

	for i, s := range samples {
		result := gjson.ParseBytes(results).Array()[i]
		if result.Get("error").Exists() {
			t.Errorf("%s: %s", s.parsers, result.Get("error"))
			continue
		}
		if s.answer == "" {
			continue // vLLM has its parsers.
		}
		for _, mode := range []string{"whole", "streamed"} {
			got := result.Get(mode)
			called := got.Get("name").Str == "read_file" && gjson.Get(got.Get("arguments").Str, "path").Str == "a.txt"
			thought := got.Get("reasoning").Str == "Plan."
			if !called || thought != strings.Contains(s.answer, "Plan.") || got.Get("content").Str != "" {
				t.Errorf("%s through %s, %s: %s", s.architecture, s.parsers, mode, got)
			}
		}
	}
}
