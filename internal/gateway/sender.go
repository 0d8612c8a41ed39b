package gateway

import (
	"cmp"
	"net/http"
	"strings"
	"unicode"

	"launchpad/internal/gateway/prompt"
	"launchpad/meter"
)

// These bound what a row keeps of a client's own words.
const (
	maxProgram  = 32
	maxVersion  = 24
	maxSubagent = 8
)

// programNames has the names of the agents whose User-Agent begins so.
var programNames = []struct{ prefix, name string }{
	{"claude-cli", meter.ClaudeCode}, {"claude-code", meter.ClaudeCode}, {"codex", meter.Codex}, {"opencode", meter.OpenCode},
}

// placeInConversation finds a parsed request's conversation in its body, unless its headers named one.
func (g *Gateway) placeInConversation(r *request) {
	r.hasTools = len(r.parsed.Tools) > 0
	if r.labels[meter.Conversation] == "" && r.in.Endpoint.Converses() {
		g.tags.report(&r.labels, meter.Conversation, prompt.SessionInBody(r.in.Caller.Client, r.parsed), r.arrived)
	}
}

// identify notes on a row what sent its request, and in which trace.
func (r *request) identify(row *meter.Row) {
	_, subagent := prompt.Session(r.in.Header)
	row.Turn.Subagent = shortSubagent(subagent)
	row.Turn.HasTools = r.hasTools
	row.Sender = senderOf(r.in.Header, r.labels[meter.Conversation])
	row.Trace = r.trace.ID()
}

// senderOf reads what a program says of itself.
func senderOf(header http.Header, conversation string) meter.Sender {
	program, version := splitUserAgent(header.Get("User-Agent"))
	sender := meter.Sender{Program: firstRunes(program, maxProgram), Version: firstRunes(version, maxVersion)}
	for _, known := range programNames {
		if strings.HasPrefix(program, known.prefix) {
			sender.Program = known.name
		}
	}
	// Codex gives every request its conversation's id.
	if id := cleanTag(cmp.Or(header.Get("X-Client-Request-Id"), header.Get("X-Request-Id"))); id != conversation {
		sender.RequestID = id
	}
	return sender
}

// splitUserAgent reads "claude-cli/2.1.358 (external, cli)", and the SDKs' "OpenAI/Python 1.99.0".
func splitUserAgent(userAgent string) (program, version string) {
	product, rest, _ := strings.Cut(cleanTag(userAgent), " ")
	next, _, _ := strings.Cut(rest, " ")
	isVersion := func(text string) bool { return strings.IndexFunc(text, unicode.IsDigit) == 0 }
	program, version, _ = strings.Cut(product, "/")
	if !isVersion(version) && isVersion(next) {
		return product, next
	}
	return program, version
}

func firstRunes(text string, most int) string {
	if len(text) <= most {
		return text
	}
	runes := []rune(text)
	return string(runes[:min(len(runes), most)])
}

// shortSubagent keeps the end of an id, since many begin with a time.
func shortSubagent(id string) string {
	runes := []rune(cleanTag(id))
	return string(runes[max(len(runes)-maxSubagent, 0):])
}
