package chat

import (
	"regexp"
	"strconv"
	"strings"

	"launchpad/internal/dialect"
)

// gpt is what the id of one of OpenAI's models tells of it.
type gpt struct {
	version int // 504 for gpt-5.4, 500 for the o series, and 0 for a name of another form
	reasons bool
}

var gptName = regexp.MustCompile(`^(?:ft:)?(?:gpt-(\d+)(?:\.(\d+))?|(o)\d)`)

func gptOf(id string) gpt {
	name := gptName.FindStringSubmatch(id)
	if name == nil {
		return gpt{}
	}
	major, _ := strconv.Atoi(name[1])
	minor, _ := strconv.Atoi(name[2])
	if name[3] != "" {
		major = 5
	}
	const azureThreeFive = 35 // Azure spells 3.5 without its dot
	return gpt{version: major*100 + minor, reasons: major >= 5 && major < azureThreeFive && !strings.Contains(id, "-chat")}
}

// NeedsResponses reports whether OpenAI takes req only through its Responses
// API: from gpt-5.4 on, a model that reasons calls tools nowhere else. Chat Completions also limits the number of tools.
func (server Server) NeedsResponses(req *dialect.Request) bool {
	const mostChatTools = 128
	model := gptOf(server.Model)
	if server.API == OpenAI && len(req.Tools) > mostChatTools {
		return true
	}
	if server.API != OpenAI || !model.reasons {
		return false
	}
	responsesOnly := strings.Contains(server.Model, "-codex") || strings.Contains(server.Model, "-pro")
	return responsesOnly || model.version >= 504 && len(req.Tools) > 0
}

var geminiEfforts = map[string]string{
	"none": "low", "minimal": "low", "low": "low", "medium": "medium", "high": "high", "xhigh": "high", "max": "high",
}

// effort is the reasoning_effort to send. A Messages client always sends a level,
// and of Anthropic's scale, so that goes only to a model that is known to take it.
func (server Server) effort(req *dialect.Request, thinking string) string {
	effort := req.Effort
	// own is true while the effort is the client's own word, on OpenAI's scale.
	own := req.Dialect != "messages"
	switch {
	case thinking == "off", thinking == "" && req.Thinking == "off" && effort != "none":
		effort = "none"
		own = false
	case thinking == "on" && effort == "none":
		effort = ""
	}
	switch model := gptOf(server.Model); {
	case server.API == Gemini:
		return geminiEffort(server.Model, effort)
	case server.API == OpenAI && model.version > 0:
		return model.effort(effort, own)
	case own:
		return effort
	}
	return ""
}

func geminiEffort(id, effort string) string {
	switch {
	case !strings.Contains(id, "gemini-") || strings.Contains(id, "gemini-2.0"):
		return ""
	case effort == "none" && strings.Contains(id, "2.5-flash"): // the others cannot stop thinking
		return effort
	}
	return geminiEfforts[effort]
}

// effort returns the nearest level that the model takes.
func (g gpt) effort(effort string, own bool) string {
	switch {
	case !g.reasons:
		return ""
	case own:
		return effort
	case effort == "none" && (g.version < 501 || g.version >= 600):
		return "low"
	case effort != "max" && effort != "xhigh":
		return effort
	case g.version < 502:
		return "high"
	}
	return "xhigh"
}
