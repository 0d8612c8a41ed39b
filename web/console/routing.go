package console

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"launchpad/internal/base/problem"
	"launchpad/internal/gateway"
	"launchpad/internal/route"
	"launchpad/web/ui"
)

func showRouting(v *visit) (templ.Component, error) {
	last, _ := v.flash.reveal.(tried)
	auto, err := v.service.Routing(v.who)
	return routingPage(v, auto, last), err
}

// tried is a trial and its result, which stay for the one page that follows.
type tried struct {
	templ.Component
	gateway.Trial
}

func (v *visit) editRouting(done string, edits ...route.Edit) (outcome, error) {
	_, err := v.service.EditRouting(v.who, v.seen(), edits...)
	return notice(done, ofOneRow(err))
}

func setMode(mode route.Mode) action {
	return func(v *visit) (outcome, error) {
		// The page has asked for confirmation.
		return v.editRouting("Mode changed.", route.SetMode(v.subject(), mode, true))
	}
}

// editRule changes the list of rules at the one that the form names.
func (v *visit) editRule(done string, change func(rules []route.TierRule, at int) []route.TierRule) (outcome, error) {
	return v.editRouting(done, func(r *route.Router, a *route.Auto) error {
		at := slices.IndexFunc(a.Rules, func(rule route.TierRule) bool { return rule.Name == v.subject() })
		if at < 0 && v.subject() != "" {
			return problem.Conflict("", "someone else just removed or renamed that rule")
		}
		return route.SetRules(func(rules []route.TierRule) []route.TierRule { return change(rules, at) })(r, a)
	})
}

func saveRule(v *visit) (_ outcome, err error) {
	rule := route.TierRule{
		Name: v.form("name"), Tier: route.Quality(v.form("tier")), Client: v.form("client"), Application: v.form("application"),
		Has: v.formList("has"), Phrases: strings.Split(v.form("phrases"), ","),
	}
	rule.MinPrompt, err = v.formCount("min_prompt_tokens", "tokens")
	if err != nil {
		return outcome{}, err
	}
	rule.MaxPrompt, err = v.formCount("max_prompt_tokens", "tokens")
	if err != nil {
		return outcome{}, err
	}
	return v.editRule("Rule saved.", func(rules []route.TierRule, at int) []route.TierRule {
		if at < 0 {
			return append(rules, rule)
		}
		return slices.Replace(rules, at, at+1, rule)
	})
}

var routingActions = map[string]action{
	"mode-off": setMode(route.Off), "mode-shadow": setMode(route.Shadow), "mode-on": setMode(route.On),
	"rate": func(v *visit) (outcome, error) {
		lacks := v.formList("lacks")
		rate := route.Rate
		if v.subject() == "" {
			rate = route.RateNew
		}
		return v.editRouting("Tier saved.", rate(route.Rating{
			Model: v.form("model"), Tier: route.Quality(v.form("tier")), NoTools: slices.Contains(lacks, "no tools"), NoImages: slices.Contains(lacks, "no images"),
		}))
	},
	"unrate":       func(v *visit) (outcome, error) { return v.editRouting("Tier removed.", route.Unrate(v.subject())) },
	"save-rule":    saveRule,
	"vision-model": setVisionModel,
	"remove-rule": func(v *visit) (outcome, error) {
		return v.editRule("Rule removed.", func(rules []route.TierRule, at int) []route.TierRule { return slices.Delete(rules, max(at, 0), at+1) })
	},
	"raise-rule": func(v *visit) (outcome, error) {
		return v.editRule("Rule moved up.", func(rules []route.TierRule, at int) []route.TierRule {
			slices.Reverse(rules[max(at-1, 0) : at+1])
			return rules
		})
	},
	"default-tier": func(v *visit) (outcome, error) {
		return v.editRouting("Default tier saved.", route.SetDefaultTier(route.Quality(v.form("default_tier"))))
	},
	"classifier": func(v *visit) (outcome, error) {
		floor, err := v.formCount("confidence_floor_percent", "%")
		if err != nil || strings.TrimSpace(v.form("confidence_floor_percent")) == "" {
			return outcome{}, problem.Invalid("confidence_floor_percent", "must be a whole percentage from 0 to 100")
		}
		return v.editRouting("Classifier saved.", route.SetClassifier(route.Classifying{Model: v.form("model"), Floor: int(floor)}))
	},
	"try": func(v *visit) (_ outcome, err error) {
		trial := gateway.Trial{Client: v.form("client"), Application: v.form("application"), Prompt: v.form("prompt"), Has: v.formList("has")}
		trial.Context, err = v.formCount("context_tokens", "tokens")
		if err != nil {
			return outcome{}, err
		}
		verdict, err := v.service.TryRouting(v.c.Request.Context(), v.who, trial)
		return outcome{reveal: tried{trialResult(verdict), trial}}, err
	},
}

// capitalized makes choices of some of our own words.
func capitalized[S ~string](words ...S) (options []ui.Option) {
	for _, word := range words {
		options = append(options, ui.Option{Value: string(word), Label: ui.Capital(string(word))})
	}
	return options
}

// knownModels suggests the hosted models, and those of providers' that are in use.
func (v *visit) knownModels() []string {
	names := v.modelNames()
	for _, p := range v.offering().Providers {
		for _, id := range p.Models {
			names = append(names, p.Name+"/"+id)
		}
	}
	return names
}
