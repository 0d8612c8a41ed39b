package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func TestFieldsThatWouldAbortTheRealLlamaServerNeverReachIt(t *testing.T) {
	t.Parallel()
	d := startLlama(t, 4096)
	key := d.Client("ci")
	ask := func(members string) (status int, said string) {
		r := d.Do(http.MethodPost, "/v1/chat/completions", key, `{"model":"coder","max_tokens":20,"messages":[{"role":"user","content":"hi"}],`+members+`}`)
		return r.Status, r.Header.Get("X-Launchpad-Notice") + r.Body
	}
	pid := func() int64 { return d.Admin(http.MethodGet, "/status", nil).Get("models.0.replicas.0.pid").Int() }
	ask(`"seed":1`)
	before := pid()
	for _, c := range []struct {
		members string
		status  int
		says    string
	}{
		{`"mirostat":3`, http.StatusOK, "mirostat dropped"},
		{`"grammar":"%llguidance"`, http.StatusBadRequest, "grammar: is not supported"},
		{`"min_p":7`, http.StatusBadRequest, "min_p: must be"},
		{`"guided_json":{"type":"integer","minimum":5,"maximum":3}`, http.StatusOK, "choices"},
		{`"n":128`, http.StatusBadRequest, "slots"},
	} {
		if status, said := ask(c.members); status != c.status || !strings.Contains(said, c.says) {
			t.Errorf("%s: got %d %s", c.members, status, said)
		}
	}
	equal(t, "the engine's pid", pid(), before)
}
