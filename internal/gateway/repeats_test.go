package gateway

import (
	"fmt"
	"strings"
	"testing"

	"launchpad/internal/access"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/route"
)

// BenchmarkFingerprint is what a 200 KB request of 200 turns pays while the response cache is off.
func BenchmarkFingerprint(b *testing.B) {
	turns := fmt.Sprintf(`{"role":"user","content":%q},{"role":"assistant","content":%[1]q},`, strings.Repeat("word ", 200))
	c := &call{Gateway: &Gateway{repeats: newRepeats()}, Incoming: Incoming{Codec: messages.Codec{}, Caller: &access.Caller{}}}
	c.plan.Targets = []route.Target{{Name: "coder"}}
	var err error
	if c.req, err = c.Codec.ReadRequest([]byte(`{"model":"coder","max_tokens":9,"messages":[` + strings.Repeat(turns, 100) + `{"role":"user","content":"Hi"}]}`)); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		c.fingerprint()
	}
}
