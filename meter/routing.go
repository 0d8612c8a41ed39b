package meter

import (
	"github.com/shopspring/decimal"
)

// Routing is how automatic routing decided a request. It holds nothing of the prompt.
type Routing struct {
	Shadow     bool        `json:"shadow,omitempty" doc:"The choice was only recorded: the default model served the request."`
	Chosen     string      `json:"chosen_model" doc:"Blank if no model could take the request."`
	Tier       string      `json:"needed_tier"`
	Because    string      `json:"because" doc:"What set the needed tier."`
	Signals    []Signal    `json:"signals" nullable:"false"`
	Candidates []Candidate `json:"candidates" nullable:"false" doc:"Every model that has a quality tier."`
	// Saving is set by CompareShadow.
	Saving *decimal.Decimal `json:"shadow_saving,omitempty" doc:"In shadow: the list price less that of the same tokens on the chosen model. Never added to savings."`
}

// Signal is what the rules or the classifier made of a request.
type Signal struct {
	Mechanism string `json:"mechanism"`
	Tier      string `json:"tier,omitempty" doc:"Left out if it gave none."`
	Applied   bool   `json:"applied"`
	Detail    string `json:"detail"`
}

// Candidate is one model's part in a decision.
type Candidate struct {
	Model    string           `json:"model"`
	Tier     string           `json:"tier"`
	Eligible bool             `json:"eligible" doc:"The client may use it and can afford it, and the request fits it. The floor is over these."`
	Rule     string           `json:"rule" doc:"What chose it (cheapest, conversation, strongest, largest_window), passed it over (price, tier, conversation) or excluded it (access, down, unpriced, tools, images, dialect, window, limit)."`
	Detail   string           `json:"detail"`
	Estimate *decimal.Decimal `json:"estimate" doc:"The list price expected of it."`
}

// CompareShadow records what the choice that was not acted on would have saved. Call it after Price.
func (r *Row) CompareShadow(chosen NamedPrice) {
	routing := *r.Routing
	if rates, priced := r.ratesOn(chosen, r.Tokens.Prompt()); priced && !r.Unpriced && r.Cache == "" {
		routing.Saving = new(r.List.Sub(rates.List(r.Tokens)))
	}
	r.Routing = &routing
}

// shareUnrealized adds what mechanisms that were not on would have saved.
func (r *Row) shareUnrealized(s *sums) {
	if r.Repeat {
		s.n[repeats] = 1
		s.credit(repeated, r.Cost)
	}
	if r.Routing != nil && r.Routing.Saving != nil {
		s.n[shadows] = 1
		s.credit(shadowed, *r.Routing.Saving)
	}
}

// Unrealized is what mechanisms that were not on would have saved. It is never added to savings.
type Unrealized struct {
	Repeats  int64           `json:"repeated_requests" doc:"Requests that the response cache would have answered."`
	Repeated decimal.Decimal `json:"repeated_cost" doc:"Their estimated cost."`
	Shadows  int64           `json:"shadow_requests" doc:"Requests that automatic routing decided in shadow."`
	Shadowed decimal.Decimal `json:"shadow_saving" doc:"At list price, before overhead."`
}

func (s *sums) unrealized() Unrealized {
	return Unrealized{
		Repeats: s.n[repeats], Repeated: s.money(repeated),
		Shadows: s.n[shadows], Shadowed: s.money(shadowed),
	}
}

// code writes or reads the decision in a stored row.
func (r *Routing) code(c *coder) {
	c.flags(&r.Shadow)
	text(c, &r.Chosen)
	text(c, &r.Tier)
	text(c, &r.Because)
	c.optional(&r.Saving)
	each(c, &r.Signals, func(s *Signal) {
		text(c, &s.Mechanism)
		text(c, &s.Tier)
		c.flags(&s.Applied)
		text(c, &s.Detail)
	})
	each(c, &r.Candidates, func(m *Candidate) {
		text(c, &m.Model)
		text(c, &m.Tier)
		c.flags(&m.Eligible)
		text(c, &m.Rule)
		text(c, &m.Detail)
		c.optional(&m.Estimate)
	})
}
