package guard

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"launchpad/internal/base/problem"
	"launchpad/internal/guard/detect"
)

// Limits on a policy.
const (
	maxPatterns     = 100
	maxPatternName  = 60
	maxPatternBytes = 500
)

// Policy says what the guard looks for. The zero Policy looks for credentials, and replaces them.
// A team's policy adds to the appliance's.
type Policy struct {
	Refuse      bool      `json:"refuse" required:"false" doc:"Refuses a request that no hosted model can serve, in place of replacing its secrets."`
	Cards       bool      `json:"cards" required:"false" doc:"Looks for the numbers of payment cards."`
	NationalIDs bool      `json:"national_ids" required:"false"`
	Patterns    []Pattern `json:"patterns" required:"false"`

	AllowCredentials bool     `json:"allow_credentials" required:"false" doc:"Stops looking for credentials and private keys. Not for a team."`
	Ignore           []string `json:"ignore" required:"false" doc:"Built-in kinds to let through, as receipts name them. Not for a team."`
}

// Pattern is an administrator's own kind of secret.
type Pattern struct {
	Name  string `json:"name" doc:"What receipts, errors and the audit log call it."`
	Text  string `json:"text" doc:"Words, which match in any case and however they are joined."`
	Regex bool   `json:"regex,omitempty" doc:"The text is a regular expression, in RE2's syntax."`
}

func (p Pattern) detector() (detect.Detector, error) {
	if p.Regex {
		return detect.Expression(p.Name, p.Text)
	}
	return detect.Phrase(p.Name, p.Text)
}

// Summary says how the policy differs from the zero one. It leaves out the patterns' texts, which are secrets.
func (p Policy) Summary() string {
	var facts []string
	for _, fact := range []struct {
		holds bool
		text  string
	}{
		{p.AllowCredentials, "lets credentials through"}, {p.Cards, "card numbers"}, {p.NationalIDs, "national ids"},
		{len(p.Ignore) > 0, "ignores " + strings.Join(p.Ignore, " and ")}, {p.Refuse, "refuses"},
	} {
		if fact.holds {
			facts = append(facts, fact.text)
		}
	}
	for _, pattern := range p.Patterns {
		facts = append(facts, fmt.Sprintf("the pattern %q", pattern.Name))
	}
	return strings.Join(facts, ", ")
}

// with adds a team's policy to the appliance's.
func (p Policy) with(team Policy) Policy {
	p.Refuse = p.Refuse || team.Refuse
	p.Cards = p.Cards || team.Cards
	p.NationalIDs = p.NationalIDs || team.NationalIDs
	p.Patterns = slices.Concat(p.Patterns, team.Patterns)
	return p
}

// clean checks a policy as it was typed, and returns it as it is stored.
func (p Policy) clean(isTeams bool) (Policy, error) {
	switch {
	case isTeams && p.AllowCredentials:
		return p, problem.Invalid("allow_credentials", "is for the whole appliance; a team can only add to what is guarded")
	case isTeams && len(p.Ignore) > 0:
		return p, problem.Invalid("ignore", "is for the whole appliance; a team can only add to what is guarded")
	case len(p.Patterns) > maxPatterns:
		return p, problem.Invalid("patterns", "can be at most %d", maxPatterns)
	}
	typed := p
	p.Patterns = []Pattern{}
	for _, pattern := range typed.Patterns {
		pattern, err := pattern.clean()
		if err != nil {
			return p, err
		}
		if slices.ContainsFunc(p.Patterns, func(other Pattern) bool { return strings.EqualFold(other.Name, pattern.Name) }) {
			return p, problem.Conflict("name", "there is a pattern named %q already", pattern.Name)
		}
		p.Patterns = append(p.Patterns, pattern)
	}
	p.Ignore = []string{}
	for _, kind := range typed.Ignore {
		kind = strings.ToLower(strings.TrimSpace(kind))
		if !slices.Contains(detect.Kinds(), kind) {
			return p, problem.Invalid("ignore", "has %.60q, which is no built-in kind; give one as a receipt names it, such as generic-api-key", kind)
		}
		if !slices.Contains(p.Ignore, kind) {
			p.Ignore = append(p.Ignore, kind)
		}
	}
	return p, nil
}

// commonText has what nearly every request has. A pattern that matches it would leave no request whole.
const commonText = "a e i o u 0 1 _ . the content type text string object properties"

func (p Pattern) clean() (Pattern, error) {
	p.Name = strings.Join(strings.Fields(p.Name), " ")
	p.Text = strings.TrimSpace(p.Text)
	switch {
	case p.Name == "" || len(p.Name) > maxPatternName || strings.ContainsFunc(p.Name, unicode.IsControl):
		return p, problem.Invalid("name", "is required, and can have at most %d bytes", maxPatternName)
	case p.Text == "" || len(p.Text) > maxPatternBytes:
		return p, problem.Invalid("text", "is required, and can have at most %d bytes", maxPatternBytes)
	}
	find, err := p.detector()
	switch {
	case err != nil:
		return p, problem.Invalid("text", "cannot be used for %q: %v", p.Name, err)
	case len(find(nil, []byte(commonText))) > 0:
		return p, problem.Invalid("text", "of %q would match nearly every request", p.Name)
	case len(find(nil, []byte(p.Name))) > 0:
		return p, problem.Invalid("name", "must not hold what the pattern hides, since receipts and the audit log show it")
	}
	return p, nil
}
