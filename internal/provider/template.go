package provider

import (
	"regexp"

	"launchpad/internal/dialect"
)

// These match the makers, by a model's id or its provider's address, whose APIs are known to refuse a usual history.
var (
	needsReasoning = regexp.MustCompile(`(?i)kimi|moonshot|deepseek|mimo`)
	mistralFamily  = regexp.MustCompile(`(?i)(mis|mix|dev|code|magi|mini|pix)s?tral`)
)

// template returns the rules that are known of the model. The gateway finds any others when a request is refused.
func (m *Model) template() dialect.Template {
	known := m.at.BaseURL + " " + m.id
	switch {
	case m.at.Kind != Compatible:
		return dialect.Template{}
	case mistralFamily.MatchString(known):
		return dialect.Template{Alternates: true, CallIDs: dialect.NineCharacterIDs, NoReasoning: true}
	}
	return dialect.Template{NeedsReasoning: needsReasoning.MatchString(known)}
}
