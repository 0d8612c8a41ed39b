package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
)

func TestErrorsNameTheProviderAndNeverItsKey(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct {
		status  int
		words   string
		want    int
		retries bool
		says    string
	}{
		{401, "", 502, false, "your own key is fine"}, {400, "API key not valid.", 502, false, "your own key is fine"},
		{402, "", 502, false, "out of credit"}, {400, "Your credit balance is too low", 502, false, "out of credit"},
		{403, "", 502, false, "does not let"}, {404, "", 400, false, "has no model"}, {400, "tools.0: bad", 400, false, "tools.0: bad"},
		{413, "", 413, false, "refused"}, {429, "", 429, true, "rate"}, {529, "", 503, true, "overloaded"},
		{500, "schema template grammar", 502, true, "failed"},
		{400, "input length and `max_tokens` exceed context limit: 20 + 30 > 40", 400, false, "limit: 20 + 30 > 40"},
	} {
		for _, model := range models {
			w.mock(model).Next(providertest.Reply{Status: c.status, Error: c.words + " " + providertest.Key[:20] + "…"})
			e := w.try(model, asMessages, tools[asMessages], dialect.Sending{}, nil).err
			if e == nil || e.Status != c.want || e.Retryable() != c.retries || !strings.Contains(e.Message, c.says) ||
				!strings.Contains(e.Message, "the provider "+strings.Split(model, "/")[0]) || strings.Contains(fmt.Sprintf("%+v %+v", e, e.Cause), providertest.Key[3:16]) {
				t.Errorf("%s, %+v: got %#v", model, c, e)
			}
		}
	}
}

func TestAProvidersOverflowMakesAgentsCompact(t *testing.T) {
	w := newWorld(t)
	for _, words := range []string{
		"prompt is too long: 900 tokens > 800 maximum", "The input token count (900) exceeds the maximum number of tokens allowed (800).",
		"This model's maximum context length is 800 tokens. However, your messages resulted in 900 tokens.",
	} {
		w.mock(claude).Next(providertest.Reply{Status: 400, Error: words})
		if e := w.try(claude, asChat, "", dialect.Sending{}, nil).err; e.Code != dialect.CodeContextLength || e.Message != dialect.TooLong(900, 800).Message {
			t.Errorf("%s: got %#v", words, e)
		}
	}
}

func TestABrokenStreamIsARetryableFailure(t *testing.T) {
	w := newWorld(t)
	for _, model := range models {
		for _, how := range []string{"error", "silently"} {
			w.mock(model).Next(providertest.Reply{Breaks: how})
			if e := w.try(model, asChat, tools[asChat], dialect.Sending{Stream: true}, nil).err; e == nil || !e.Retryable() || !strings.HasPrefix(e.Message, "the provider ") {
				t.Errorf("%s, %s: got %#v", model, how, e)
			}
		}
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	w := newWorld(t)
	moved := httptest.NewServer(http.RedirectHandler(w.mock(claude).URL+"/messages", http.StatusTemporaryRedirect))
	defer moved.Close()
	must(w.Add(provider.New{Name: "moved", Kind: provider.Anthropic, BaseURL: moved.URL, Key: providertest.Key}))
	if e := w.try("moved/m", asChat, "", dialect.Sending{}, nil).err; e == nil || !strings.Contains(e.Message, "redirect") || len(w.mock(claude).Requests()) > 0 {
		t.Errorf("got %v", e)
	}
}
