package route

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A rule that is called covered must never be the first to match, and one that is not must be able to.
func TestARuleIsCoveredExactlyIfNoRequestReachesIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	randomRule := func(name string) TierRule {
		rule := TierRule{Name: name, Client: pick("", "", "ci", "bob"), Application: pick("", "", "ide"), MinPrompt: 10 * random.Int64N(3)}
		if random.IntN(2) == 0 {
			rule.MaxPrompt = 20 + 10*random.Int64N(2)
		}
		rule.Has = Features[:random.IntN(3)]
		rule.Phrases = [][]string{nil, nil, {"race"}, {"race condition"}, {"races", "race"}}[random.IntN(5)]
		return rule
	}
	var requests []Facts
	for _, client := range []string{"ci", "bob", "eve"} {
		for _, application := range []string{"", "ide"} {
			for _, text := range []string{"hello", "race", "race condition", "races"} {
				for i := range 5 * 3 {
					requests = append(requests, Facts{client, application, int64(10 * (i / 3)), Features[:i%3], func() string { return text }})
				}
			}
		}
	}
	for range 500 {
		auto := Auto{Rules: []TierRule{randomRule("first"), randomRule("second")}}
		reached := slices.ContainsFunc(requests, func(request Facts) bool {
			rule, _ := auto.Match(request)
			return rule.Name == "second"
		})
		if auto.Rules[1].isCoveredBy(auto.Rules[0]) == reached {
			t.Fatalf("reached is %t for %+v", reached, auto.Rules)
		}
	}
}
