package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"launchpad/internal/base/problem"
	"launchpad/internal/gateway"
	"launchpad/internal/route"
	"launchpad/internal/store/setting"
)

// Routing reads the settings of automatic routing.
func (s *Service) Routing(who Principal) (setting.Current[route.Auto], error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return setting.Current[route.Auto]{}, err
	}
	return s.router.AutoSetting(), nil
}

// TryRouting decides as automatic routing would if it were on. It may run the classifier.
func (s *Service) TryRouting(ctx context.Context, who Principal, trial gateway.Trial) (gateway.Verdict, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return gateway.Verdict{}, err
	}
	return s.tryRouting(ctx, trial)
}

// EditRouting changes automatic routing's settings, all or none of them.
func (s *Service) EditRouting(who Principal, seen setting.Revision, edits ...route.Edit) (setting.Current[route.Auto], error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return setting.Current[route.Auto]{}, err
	}
	edits = append(slices.Clip(edits), func(_ *route.Router, auto *route.Auto) error { return s.checkRuleClients(auto.Rules) })
	err := s.apply(who, func(change *setting.Change) error { return editAuto(s.router, change, seen, edits) })
	return s.router.AutoSetting(), err
}

// editAuto has change edit automatic routing, and log how it differs if it does.
func editAuto(router *route.Router, change *setting.Change, seen setting.Revision, edits []route.Edit) error {
	writesBefore := change.Writes()
	after, err := router.EditAuto(change, seen, edits...)
	if err != nil {
		return err
	}
	if change.Writes() > writesBefore {
		change.Log("routing.update", "automatic routing", difference(describeAuto(router.Auto()), describeAuto(after), "; "))
	}
	return nil
}

// checkRuleClients spells clients as they are stored. A rule may outlast its client.
func (s *Service) checkRuleClients(rules []route.TierRule) error {
	for i, rule := range rules {
		known := slices.ContainsFunc(s.router.Auto().Rules, func(old route.TierRule) bool { return old.Client == rule.Client })
		if client, err := s.directory.Client(rule.Client); err == nil {
			rules[i].Client = client.Name
		} else if rule.Client != "" && !known {
			return problem.Invalid(fmt.Sprintf("rules[%d].client", i), "%v", err)
		}
	}
	return nil
}

func describeAuto(a route.Auto) []string {
	facts := []string{
		"routing " + string(a.Modes.Routing), "rules " + string(a.Modes.Rules), "classifier " + string(a.Modes.Classifier),
		"default tier " + string(a.DefaultTier),
		fmt.Sprintf("classifier model %s with a floor of %d%%", cmp.Or(a.Classifier.Model, "none"), a.Classifier.Floor),
	}
	for _, r := range a.Ratings {
		facts = append(facts, strings.Join(append([]string{r.Model + " " + string(r.Tier)}, Lacks(r)...), ", "))
	}
	for i, rule := range a.Rules {
		facts = append(facts, fmt.Sprintf("rule %d, %s: %s for %s", i+1, rule.Name, rule.Tier, Conditions(rule)))
	}
	return facts
}

// Lacks says what a rating keeps from its model.
func Lacks(r route.Rating) (lacks []string) {
	if r.NoTools {
		lacks = append(lacks, "no tools")
	}
	if r.NoImages {
		lacks = append(lacks, "no images")
	}
	return lacks
}

// Conditions says in words which requests a rule is for.
func Conditions(rule route.TierRule) string {
	var terms []string
	add := func(applies bool, format string, value any) {
		if applies {
			terms = append(terms, fmt.Sprintf(format, value))
		}
	}
	add(rule.Client != "", "from client %s", rule.Client)
	add(rule.Application != "", "from application %s", rule.Application)
	add(rule.MinPrompt > 0, "of at least %d tokens", rule.MinPrompt)
	add(rule.MaxPrompt > 0, "of at most %d tokens", rule.MaxPrompt)
	add(len(rule.Has) > 0, "with %s", strings.Join(rule.Has, " and "))
	add(len(rule.Phrases) > 0, "that say “%s”", strings.Join(rule.Phrases, "” or “"))
	if len(terms) == 0 {
		return "all requests"
	}
	return "requests " + strings.Join(terms, ", ")
}
