package admin

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/pages"
	"launchpad/internal/base/words"
	"launchpad/internal/route"
	"launchpad/meter"
	"launchpad/pricing"
)

const (
	// adviceDays is how far back recommendations look.
	adviceDays = 14
	day        = 24 * time.Hour
	// maxOfAKind keeps the list to what can be read.
	maxOfAKind = 5
)

// Recommendation is a change that might save money.
type Recommendation struct {
	Kind    string          `json:"kind" doc:"response_cache, prefix_cache, hosted_model or routing."`
	Subject string          `json:"subject,omitempty" doc:"The client or the model that it is about."`
	Title   string          `json:"title"`
	Detail  string          `json:"detail"`
	Monthly decimal.Decimal `json:"estimated_monthly_saving" doc:"Over 30 days at the measured pace. It is never added to savings."`
	Link    string          `json:"link" doc:"The console's page on which to act."`
}

// Recommendations reads the last two weeks of production traffic. The most valuable comes first.
func (s *Service) Recommendations(who Principal) ([]Recommendation, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	now := s.now()
	f := meter.Filter{Where: map[meter.Dimension]string{meter.Traffic: meter.Production}}
	f.From, _ = meter.Day.Period(now.AddDate(0, 0, 1-adviceDays), s.zone)
	_, f.To = meter.Day.Period(now, s.zone)
	first, err := s.ledger.First()
	if err != nil {
		return nil, err
	}
	all := []Recommendation{}
	for _, advise := range []func(meter.Filter, time.Duration) ([]Recommendation, error){s.adviseSwitches, s.adviseHosting, s.advisePrefixes} {
		some, err := advise(f, elapsed(f, first, now))
		if err != nil {
			return nil, err
		}
		some = slices.DeleteFunc(some, func(r Recommendation) bool { return !r.Monthly.IsPositive() })
		slices.SortFunc(some, byValue)
		all = append(all, some[:min(len(some), maxOfAKind)]...)
	}
	slices.SortFunc(all, byValue)
	return all, nil
}

func byValue(a, b Recommendation) int {
	return cmp.Or(b.Monthly.Cmp(a.Monthly), cmp.Compare(a.Title, b.Title))
}

// monthly is an amount at the same pace for 30 days. Less than a day counts as one: a busy hour is no guide to a night.
func monthly(amount decimal.Decimal, over time.Duration) decimal.Decimal {
	return amount.Mul(decimal.NewFromInt((30 * day).Milliseconds())).DivRound(decimal.NewFromInt(max(over, day).Milliseconds()), 9)
}

// adviseSwitches is about the mechanisms that would have saved something had they been on.
func (s *Service) adviseSwitches(f meter.Filter, over time.Duration) (all []Recommendation, err error) {
	report, err := s.ledger.Report(meter.Query{Filter: f})
	missed := report.Unrealized
	if !s.cache.Enabled() {
		all = append(all, Recommendation{
			Kind: "response_cache", Title: "Turn on the response cache", Monthly: monthly(missed.Repeated, over),
			Detail: fmt.Sprintf("%s repeated an identical one within the cache’s lifetime, and cost %s.", words.Plural(missed.Repeats, "request"), pricing.Format(missed.Repeated)),
			Link:   "/settings/configurations#response-cache",
		})
	}
	if s.router.Auto().Modes.Routing == route.Shadow {
		all = append(all, Recommendation{
			Kind: "routing", Title: "Turn on automatic routing", Monthly: monthly(missed.Shadowed, over),
			Detail: fmt.Sprintf("Its choices in shadow for %s would have saved %s at list price, before overhead.", words.Plural(missed.Shadows, "request"), pricing.Format(missed.Shadowed)),
			Link:   pages.Routing,
		})
	}
	return all, err
}

// adviseHosting finds, for each provider's model, the hosted one that would save most on the prompts that fit it.
func (s *Service) adviseHosting(f meter.Filter, over time.Duration) (all []Recommendation, err error) {
	bySize := map[string]map[string]*meter.Totals{}
	err = s.ledger.Scan(f, []meter.Dimension{meter.Model, meter.Place, meter.PromptSize}, func(labels *meter.Labels, t *meter.Totals) {
		model := labels[meter.Model]
		size := labels[meter.PromptSize]
		// Requests with no output are embeddings.
		if labels[meter.Place] != meter.External || t.Output == 0 || t.Pending > 0 {
			return
		}
		if bySize[model] == nil {
			bySize[model] = map[string]*meter.Totals{}
		}
		bySize[model][size] = cmp.Or(bySize[model][size], &meter.Totals{})
		bySize[model][size].Add(t)
	})
	for model, sizes := range bySize {
		var best Recommendation
		standIns, caveat := s.standIns(model)
		for _, hosted := range standIns {
			var fits meter.Totals
			for size, t := range sizes {
				if window := hosted.Hosted.Status().ContextTokens; window == 0 || window >= meter.LongestPrompt(size) {
					fits.Add(t)
				}
			}
			here := s.book.Price(hosted.Name).Cost(pricing.Tokens{Fresh: fits.Prompt() - fits.CacheRead, CacheRead: fits.CacheRead, Output: fits.Output})
			if saving := monthly(fits.Cost.Sub(here), over); saving.GreaterThan(best.Monthly) {
				best = Recommendation{
					Kind: "hosted_model", Subject: model, Title: fmt.Sprintf("Serve %s’s traffic on %s", model, hosted.Name), Monthly: saving,
					Detail: fmt.Sprintf("%s that fit its window cost %s at the provider, and would cost %s here.%s", words.Plural(fits.Requests, "request"), pricing.Format(fits.Cost), pricing.Format(here), caveat),
					Link:   pages.Names + "#aliases",
				}
			}
		}
		all = append(all, best)
	}
	return all, err
}

// standIns are the hosted models that are rated as high as a provider's. Where tiers cannot tell, it is the default model.
func (s *Service) standIns(model string) (targets []route.Target, caveat string) {
	var need route.Quality
	var hosted []route.Rated
	for _, rated := range s.router.Rated() {
		if rated.Name == model {
			need = rated.Tier
		} else if rated.Hosted != nil {
			hosted = append(hosted, rated)
		}
	}
	defaultModel, _ := s.router.Target(s.defaultModel())
	if (need == "" || len(hosted) == 0) && defaultModel.Hosted != nil {
		return []route.Target{defaultModel}, " No quality tiers compare the two, so check its answers first."
	}
	for _, rated := range hosted {
		if rated.Tier.Rank() >= need.Rank() {
			targets = append(targets, rated.Target)
		}
	}
	return targets, ""
}
