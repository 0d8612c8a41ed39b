package pricing

import (
	"cmp"
	"slices"
	"time"

	"github.com/shopspring/decimal"
)

// Source says where a model's rates came from.
type Source string

// The sources, strongest first.
const (
	SourceOverride Source = "override"
	SourceList     Source = "list"
	SourceDefault  Source = "default"
	SourceNone     Source = "unpriced"
)

// Tier is the rates of a long prompt, of a service class, or of both. They apply to the whole request.
type Tier struct {
	// Class is "" for the standard class.
	Class string `json:"service_class,omitempty"`
	// Above is the length that the prompt must exceed.
	Above int64 `json:"above_prompt_tokens,omitempty"`
	Rates
}

// compareScope orders tiers by their class, and then by their length.
func (t Tier) compareScope(u Tier) int {
	return cmp.Or(cmp.Compare(t.Class, u.Class), cmp.Compare(t.Above, u.Above))
}

func (t Tier) sameScope(u Tier) bool { return t.compareScope(u) == 0 }

// Price is the rates in force for one model. The zero Price is unpriced.
type Price struct {
	Rates
	Tiers  []Tier `json:"tiers,omitempty"`
	Source Source `json:"source" doc:"override, list, default or unpriced. An unpriced model's rates mean nothing."`
	// Changed is when the override was set.
	Changed time.Time `json:"changed_at,omitzero" required:"false"`
	// OverrideOf is set if the override is that of another name: the model that this one is a version of.
	OverrideOf string `json:"override_of,omitempty" doc:"Set if the override was given under another name, of which this one is a version."`
	// ListKey names the model's entry in the catalog. It and the two sizes are zero if there is none.
	ListKey       string `json:"list_key,omitempty"`
	ContextTokens int64  `json:"context_tokens,omitempty"`
	MaxOutput     int64  `json:"max_output_tokens,omitempty"`
}

// Priced reports whether the model has rates. An unpriced model is not free.
func (p Price) Priced() bool { return p.Source != "" && p.Source != SourceNone }

// Known is the base rates, or nil if the model is unpriced.
func (p Price) Known() *Rates {
	if !p.Priced() {
		return nil
	}
	return &p.Rates
}

// At returns the rates for a whole prompt of so many tokens, served in a
// class. A class that has no rates of its own costs what the standard one does.
func (p Price) At(prompt int64, class string) Rates {
	standard := p.tier(prompt, "")
	classed := p.tier(prompt, class)
	switch {
	case classed.Class == "":
		return standard.Rates
	case classed.Above >= standard.Above:
		return classed.Rates
	}
	// The class lists no rate for so long a prompt, so length raises it as it does the standard one.
	return scale(classed.ByKind(), p.tier(classed.Above+1, "").ByKind(), standard.ByKind()).rates()
}

// tier is the longest tier of a class that the prompt reaches, or else the base rates.
func (p Price) tier(prompt int64, class string) Tier {
	found := Tier{Rates: p.Rates}
	for _, t := range p.Tiers {
		if t.Class == class && (prompt > t.Above || t.Above == 0) && t.Above >= found.Above {
			found = t
		}
	}
	return found
}

// Dearest is the most that each kind of token can cost in a request whose
// prompt is no longer than promptBound. A provider may serve the standard class
// whatever was asked, and a request that names none gets its account's default.
func (p Price) Dearest(promptBound int64, askedClass string) Rates {
	if len(p.Tiers) == 0 {
		return p.Rates
	}
	if askedClass == "" || askedClass == "auto" {
		askedClass = "priority"
	}
	dearest := p.ByKind()
	for _, t := range p.Tiers {
		for _, class := range []string{"", askedClass} {
			for kind, rate := range p.At(min(t.Above+1, promptBound), class).ByKind() {
				dearest[kind] = decimal.Max(dearest[kind], rate)
			}
		}
	}
	return dearest.rates()
}

// scaledPlaces is where a scaled rate is rounded, if it does not end sooner.
const scaledPlaces = 6

// proportion changes rate as from changed into to. Where from is 0 there is no proportion, and to stands.
func proportion(rate, from, to decimal.Decimal) decimal.Decimal {
	if from.IsZero() {
		return to
	}
	return rate.Mul(to).DivRound(from, max(scaledPlaces, -to.Exponent()))
}

func scale(rates, from, to ByKind) ByKind {
	for kind, rate := range rates {
		rates[kind] = proportion(rate, from[kind], to[kind])
	}
	return rates
}

// overridden is p with the operator's four rates. A list price's one-hour rate and tiers keep their proportions.
func (p Price) overridden(rates Rates, at time.Time) Price {
	list := p.ByKind()
	set := rates.ByKind()
	if p.CacheWrite1h != nil {
		set[CacheWrite1h] = proportion(list[CacheWrite1h], list[CacheWrite], set[CacheWrite])
		rates.CacheWrite1h = &set[CacheWrite1h]
	}
	p.Tiers = slices.Clone(p.Tiers)
	for i, t := range p.Tiers {
		p.Tiers[i].Rates = scale(t.ByKind(), list, set).rates()
	}
	p.Rates = rates
	p.Source = SourceOverride
	p.Changed = at
	return p
}
