package gateway

import (
	"net/http"
	"strings"
	"testing"

	"launchpad/internal/gateway/prompt"
	"launchpad/meter"
	"launchpad/pricing"
)

func TestAProgramIsNamedFromItsUserAgent(t *testing.T) {
	for userAgent, want := range map[string]meter.Sender{
		"claude-cli/2.1.358 (external, sdk-cli)": {Program: meter.ClaudeCode, Version: "2.1.358"},
		"codex_exec/0.177.4 (Debian 12; x86_64)": {Program: meter.Codex, Version: "0.177.4"},
		"OpenAI/Python 1.99.0":                   {Program: "OpenAI/Python", Version: "1.99.0"},
		"curl/8.5.0":                             {Program: "curl", Version: "8.5.0"},
		"node":                                   {Program: "node"},
		"":                                       {},
		strings.Repeat("é", 5000):                {Program: strings.Repeat("é", maxProgram)},
	} {
		if got := senderOf(http.Header{"User-Agent": {userAgent}}, ""); got != want {
			t.Errorf("%.40q: got %+v, want %+v", userAgent, got, want)
		}
	}
}

func TestAMissOfAnUnchangedPromptIsPutDownToWhereItRan(t *testing.T) {
	previous := prompt.Turn{Replica: "coder#1", Prompt: 9000, WholePrompt: 9000, Extended: true}
	for want, c := range map[meter.MissCause]struct{ place, replica string }{
		meter.Evicted: {meter.Local, "coder#1"}, meter.MovedReplica: {meter.Local, "coder#2"}, meter.ProviderMissed: {meter.External, ""},
	} {
		row := meter.Row{Labels: meter.Labels{meter.Place: c.place}, Tokens: pricing.Tokens{Fresh: 9500, CacheRead: 500}}
		if got := explainMiss(previous, &row, c.replica); *got != (meter.CacheMiss{Cause: want, Tokens: 8500}) {
			t.Errorf("got %+v, want %s", *got, want)
		}
	}
}
