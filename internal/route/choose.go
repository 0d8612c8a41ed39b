package route

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"launchpad/meter"
)

// Candidate is a rated model, as one request finds it.
type Candidate struct {
	Rated
	// Estimate is what the request would cost. It is nil if the model has no price.
	Estimate *decimal.Decimal
	// Window is the model's context window in tokens, or 0 if that is unknown.
	Window int64
	// Excluded is the rule that keeps the request from it, or "", and Why says more.
	Excluded, Why string
}

// OutOfWindow is the rule that excludes a model by an estimate of the prompt.
const OutOfWindow = "window"

// Choose returns the models to try, the chosen one first, and a verdict on
// each candidate. If stay names one that will do, that is the choice.
func Choose(candidates []Candidate, need Quality, stay string) (targets []Target, verdicts []meter.Candidate) {
	list := shortlistFor(candidates, need)
	// At one price, the smaller model leaves the larger free, and a hosted one keeps the prompt here.
	slices.SortStableFunc(list.models, func(a, b Candidate) int {
		return cmp.Or(trueFirst(a.Name == stay, b.Name == stay), a.Estimate.Cmp(*b.Estimate), trueFirst(a.Hosted != nil, b.Hosted != nil), byQuality(a, b))
	})
	for _, c := range list.models {
		targets = append(targets, c.Target)
	}
	verdicts = make([]meter.Candidate, len(candidates))
	for i, c := range candidates {
		chosen := len(list.models) > 0 && c.Name == list.models[0].Name
		rule, detail := list.explain(c, chosen, stay)
		verdicts[i] = meter.Candidate{Model: c.Name, Tier: string(c.Tier), Eligible: chosen || c.Excluded == "", Rule: rule, Detail: detail, Estimate: c.Estimate}
	}
	return targets, verdicts
}

// A shortlist is the models that a request may go to.
type shortlist struct {
	models []Candidate
	// tier is the tier that is needed, or the strongest to be had if that is less.
	tier Quality
	// rule and why say how the first model is chosen, unless a conversation stays where it is.
	rule, why string
}

func shortlistFor(candidates []Candidate, need Quality) shortlist {
	able := slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool { return c.Excluded != "" })
	if len(able) == 0 {
		return shortlist{models: largestWindow(candidates), tier: need, rule: "largest_window", why: "the prompt may fit no model, and this has the most room"}
	}
	list := shortlist{tier: need, rule: "cheapest", why: fmt.Sprintf("the cheapest at or above %s", need)}
	if best := slices.MaxFunc(able, byQuality).Tier; best.Rank() < need.Rank() {
		list = shortlist{tier: best, rule: "strongest", why: fmt.Sprintf("no %s model can take the request, and this is the strongest that can", need)}
	}
	list.models = slices.DeleteFunc(able, func(c Candidate) bool { return c.Tier.Rank() < list.tier.Rank() })
	return list
}

// explain names the rule by which a candidate was or was not chosen. The list must be in its final order.
func (list shortlist) explain(c Candidate, chosen bool, stay string) (rule, detail string) {
	stays := len(list.models) > 0 && list.models[0].Name == stay && list.models[0].Excluded == ""
	switch {
	case chosen && stays:
		return "conversation", "it holds the conversation's prefix"
	case chosen:
		return list.rule, list.why
	case c.Excluded != "":
		return c.Excluded, c.Why
	case c.Tier.Rank() < list.tier.Rank():
		return "tier", fmt.Sprintf("below %s", list.tier)
	case stays:
		return "conversation", "moving would lose the prefix cache"
	}
	return "price", "no cheaper than the choice"
}

// largestWindow is the model with the largest window, of those that only an estimate
// excludes. That model counts the prompt exactly, and refuses one that is too long, so that an agent compacts.
func largestWindow(candidates []Candidate) []Candidate {
	tight := slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool { return c.Excluded != OutOfWindow })
	slices.SortStableFunc(tight, func(a, b Candidate) int { return cmp.Compare(b.Window, a.Window) })
	return tight[:min(len(tight), 1)]
}

func byQuality(a, b Candidate) int { return a.Tier.Rank() - b.Tier.Rank() }

// trueFirst orders what has a property before what lacks it.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
