package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

var rewriter = flag.String("rewriter", "", "a GGUF file whose rewrites to measure")

// TestRewritesOfARealModel reports how often a model's rewrites pass the checks, and wants the rest to fall back.
func TestRewritesOfARealModel(t *testing.T) {
	if *rewriter == "" {
		t.Skip("pass -rewriter MODEL.gguf to measure one")
	}
	enginetest.Program(t, "llama-server")
	d := harness.Start(t, fmt.Sprintf("models:\n  - {name: small, engine: llamacpp, source: %q, context_tokens: 4096, args: [-t, 1]}\n", *rewriter))
	file, err := os.ReadFile(filepath.Join(harness.Root(), "testdata", "rewrite-prompts.txt"))
	must(t, err)
	prompts := strings.Split(strings.TrimSpace(string(file)), "\n")
	for _, level := range []string{"standard", "balanced", "thorough"} {
		t.Run(level, func(t *testing.T) {
			outcomes := map[string]int{}
			var calls, removed int64
			for _, prompt := range prompts {
				p := d.Admin(http.MethodPost, "/playground/proposals", object{"prompt": prompt, "level": level})
				outcome := p.Get("outcome").Str
				outcomes[strings.TrimSpace(outcome+" "+p.Get("faults.0.check").Str)]++
				calls, removed = calls+p.Get("rewrite.calls").Int(), removed+p.Get("optimized_preview.removed_tokens").Int()
				if outcome == "optimized" {
					t.Logf("%s\n→ %s", prompt, p.Get("optimized").Str)
				} else {
					equal(t, outcome, p.Get("optimized").Str, prompt)
				}
			}
			t.Logf("%d of %d passed in %d calls, and removed %d tokens: %v", outcomes["optimized"], len(prompts), calls, removed, outcomes)
		})
	}
}
