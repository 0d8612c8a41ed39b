package messages

import (
	"slices"
	"strings"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
)

// forcedCallsUntil is the first version that refuses a tool_choice of any or tool. Haiku still takes them.
const forcedCallsUntil = 51

// unforces reports whether the request demands a call of a model that cannot be forced to make one.
func (server Server) unforces(req *dialect.Request, t dialect.Template) bool {
	refuses := versionOf(server.Model) >= forcedCallsUntil && !strings.Contains(server.Model, "haiku")
	forcesSearch := req.WebSearch != nil && req.WebSearch.Forced
	return (req.ForcesCall() || forcesSearch) && (refuses || t.NoForcedCalls)
}

// passesThrough reports whether Anthropic is sent the client's own body. A Messages request is
// translated as any other is if Anthropic would refuse the shape of its history or of its answer.
func passesThrough(req *dialect.Request, t dialect.Template) bool {
	if !req.Native || req.NativeOnly != nil {
		return req.Native
	}
	unpaired := slices.Contains(req.Repairs, repair.PairedCalls)
	return !t.Translated && !unpaired && !dialect.AnthropicGrammars.FitOutput(req.Format.Schema.Raw).Inexpressible
}

// noteRepairs adds to fit what is mended in a request, whether or not it is translated.
func (server Server) noteRepairs(req *dialect.Request, fit *dialect.Fit) {
	if relaxesSchemas(req) {
		fit.Repairs.Add(repair.Schema)
	}
	if server.unforces(req, dialect.Template{}) {
		fit.Repairs.Add(repair.ForcedCall)
		fit.Notice(dialect.ForcedCallNotice)
	}
}
