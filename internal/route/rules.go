package route

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
)

const (
	maxTierRules = 100
	maxPhrases   = 50
	maxRuleText  = 100
)

// These are the features that a request can have, besides text.
const (
	Tools    = "tools"
	Images   = "images"
	Thinking = "thinking"
)

// Features lists every feature.
var Features = []string{Tools, Images, Thinking}

// TierRule says what tier the requests need that meet all its conditions.
type TierRule struct {
	Name        string   `json:"name" doc:"Shown on receipts."`
	Tier        Quality  `json:"tier"`
	Client      string   `json:"client,omitempty"`
	Application string   `json:"application,omitempty"`
	MinPrompt   int64    `json:"min_prompt_tokens,omitempty"`
	MaxPrompt   int64    `json:"max_prompt_tokens,omitempty"`
	Has         []string `json:"has,omitempty" doc:"The request has all of these: tools, images, thinking."`
	Phrases     []string `json:"phrases,omitempty" doc:"The user's latest message has one of these, as whole words, in any case."`
}

// Facts are what rules may know of a request.
type Facts struct {
	Client, Application string
	// Prompt is an estimate of the prompt's tokens.
	Prompt int64
	Has    []string
	// Text returns the user's latest message.
	Text func() string
}

// Match returns the first rule that a request meets.
func (a *Auto) Match(f Facts) (TierRule, bool) {
	var text string
	for _, rule := range a.Rules {
		if !rule.admits(f) {
			continue
		}
		if len(rule.Phrases) > 0 && text == "" {
			text = strings.Join(strings.Fields(strings.ToLower(f.Text())), " ")
		}
		if len(rule.Phrases) == 0 || slices.ContainsFunc(rule.Phrases, func(phrase string) bool { return says(text, phrase) }) {
			return rule, true
		}
	}
	return TierRule{}, false
}

func (rule *TierRule) admits(f Facts) bool {
	is := func(want, got string) bool { return want == "" || strings.EqualFold(want, got) }
	return is(rule.Client, f.Client) && is(rule.Application, f.Application) &&
		f.Prompt >= rule.MinPrompt && f.Prompt <= cmp.Or(rule.MaxPrompt, f.Prompt) &&
		!slices.ContainsFunc(rule.Has, func(feature string) bool { return !slices.Contains(f.Has, feature) })
}

// says reports whether text has the phrase, and not as part of a longer word.
func says(text, phrase string) bool {
	for from := 0; ; {
		offset := strings.Index(text[from:], phrase)
		if offset < 0 {
			return false
		}
		start := from + offset
		if !joined(text[:start], phrase) && !joined(phrase, text[start+len(phrase):]) {
			return true
		}
		from = start + 1
	}
}

// joined reports whether a word runs on from left into right. Scripts without case are mostly written without spaces.
func joined(left, right string) bool {
	inWord := func(r rune, _ int) bool { return unicode.IsLower(r) || unicode.IsDigit(r) }
	return inWord(utf8.DecodeLastRuneInString(left)) && inWord(utf8.DecodeRuneInString(right))
}

// SetRules replaces the rules by what change makes of them.
func SetRules(change func([]TierRule) []TierRule) Edit {
	return func(_ *Router, a *Auto) error {
		typed := change(a.Rules)
		if len(typed) > maxTierRules {
			return problem.Invalid("rules", "there can be at most %d", maxTierRules)
		}
		a.Rules = []TierRule{}
		for i, rule := range typed {
			field := fmt.Sprintf("rules[%d].", i)
			if err := rule.tidy(field); err != nil {
				return err
			}
			if slices.ContainsFunc(a.Rules, func(earlier TierRule) bool { return strings.EqualFold(earlier.Name, rule.Name) }) {
				return problem.Invalid(field+"name", "there is already a rule named %q", rule.Name)
			}
			a.Rules = append(a.Rules, rule)
		}
		return nil
	}
}

// SetDefaultTier sets what a request needs when nothing else says.
func SetDefaultTier(tier Quality) Edit {
	return func(_ *Router, a *Auto) (err error) {
		a.DefaultTier, err = parseQuality("default_tier", tier)
		return err
	}
}

func (rule *TierRule) tidy(field string) (err error) {
	folded := func(typed []string) (clean []string) {
		for _, text := range typed {
			text = strings.Join(strings.Fields(names.Fold(text)), " ")
			if text != "" {
				clean = append(clean, text)
			}
		}
		return clean
	}
	long := func(text string) bool { return utf8.RuneCountInString(text) > maxRuleText }
	rule.Name = names.Tidy(rule.Name)
	rule.Client = names.Tidy(rule.Client)
	rule.Application = names.Tidy(rule.Application)
	rule.Has = folded(rule.Has)
	rule.Phrases = folded(rule.Phrases)
	switch {
	case rule.Name == "" || long(rule.Name):
		return problem.Invalid(field+"name", "must be from 1 to %d characters", maxRuleText)
	case long(rule.Application):
		return problem.Invalid(field+"application", "must be at most %d characters", maxRuleText)
	case rule.MinPrompt < 0:
		return problem.Invalid(field+"min_prompt_tokens", "cannot be negative")
	case rule.MaxPrompt != 0 && rule.MaxPrompt < rule.MinPrompt:
		return problem.Invalid(field+"max_prompt_tokens", "cannot be below the least, %d", rule.MinPrompt)
	case slices.ContainsFunc(rule.Has, func(feature string) bool { return !slices.Contains(Features, feature) }):
		return problem.Invalid(field+"has", "must be among tools, images and thinking")
	case len(rule.Phrases) > maxPhrases || slices.ContainsFunc(rule.Phrases, long):
		return problem.Invalid(field+"phrases", "must be at most %d phrases of up to %d characters", maxPhrases, maxRuleText)
	}
	rule.Tier, err = parseQuality(field+"tier", rule.Tier)
	return err
}
