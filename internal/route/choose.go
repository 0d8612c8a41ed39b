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
	Estimate *decimal.Decimal // nil if it has no price
	Window   int64            // 0 if unknown
	// Excluded is the rule that keeps the request from it, or "", and Why says more.
	Excluded, Why string
}

// OutOfWindow is the rule that excludes a model by an estimate of the prompt.
const OutOfWindow = "window"

// Choose returns the models to try, the chosen one first, and a verdict on
// each candidate. If stay names one that will do, that is the choice.
func Choose(candidates []Candidate, need Quality, stay string) (targets []Target, verdicts []meter.Candidate) {
	fit := slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool { return c.Excluded != "" })
	rule, why := "cheapest", fmt.Sprintf("the cheapest at or above %s", need)
	if len(fit) == 0 {
		fit, rule, why = roomiest(candidates), "largest_window", "the prompt may fit no model, and this has the most room"
	} else if best := slices.MaxFunc(fit, byQuality).Tier; best.Rank() < need.Rank() {
		rule, why, need = "strongest", fmt.Sprintf("no %s model can take the request, and this is the strongest that can", need), best
	}
	if len(fit) > 1 {
		fit = slices.DeleteFunc(fit, func(c Candidate) bool { return c.Tier.Rank() < need.Rank() })
	}
	// At one price, the smaller model leaves the larger free, and a hosted one keeps the prompt here.
	slices.SortStableFunc(fit, func(a, b Candidate) int {
		return cmp.Or(first(a.Name == stay, b.Name == stay), a.Estimate.Cmp(*b.Estimate), first(a.Hosted != nil, b.Hosted != nil), byQuality(a, b))
	})
	for _, c := range fit {
		targets = append(targets, c.Target)
	}

	stays := len(fit) > 0 && fit[0].Name == stay && fit[0].Excluded == ""
	verdicts = make([]meter.Candidate, len(candidates))
	for i, c := range candidates {
		v := meter.Candidate{Model: c.Name, Tier: string(c.Tier), Eligible: c.Excluded == "", Rule: c.Excluded, Detail: c.Why, Estimate: c.Estimate}
		switch chosen := len(fit) > 0 && c.Name == fit[0].Name; {
		case chosen && stays:
			v.Rule, v.Detail = "conversation", "it holds the conversation's prefix"
		case chosen:
			v.Eligible, v.Rule, v.Detail = true, rule, why
		case !v.Eligible:
		case c.Tier.Rank() < need.Rank():
			v.Rule, v.Detail = "tier", fmt.Sprintf("below %s", need)
		case stays:
			v.Rule, v.Detail = "conversation", "moving would lose the prefix cache"
		default:
			v.Rule, v.Detail = "price", "no cheaper than the choice"
		}
		verdicts[i] = v
	}
	return targets, verdicts
}

// roomiest is the model with the largest window, of those that only an estimate
// excludes. It counts the prompt, and if need be refuses it so that an agent compacts.
func roomiest(candidates []Candidate) []Candidate {
	tight := slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool { return c.Excluded != OutOfWindow })
	slices.SortStableFunc(tight, func(a, b Candidate) int { return cmp.Compare(b.Window, a.Window) })
	return tight[:min(len(tight), 1)]
}

func byQuality(a, b Candidate) int { return a.Tier.Rank() - b.Tier.Rank() }

// first orders what has a property before what lacks it.
func first(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
