package meter

import (
	"fmt"

	"github.com/shopspring/decimal"
)

// Figures are the amounts of one request. A nil one is missing, which is not zero.
type Figures struct {
	Cost          *decimal.Decimal `json:"estimated_cost"`
	List          *decimal.Decimal `json:"list_price"`
	Discount      *decimal.Decimal `json:"prompt_cache_discount"`
	Estimate      *decimal.Decimal `json:"estimate"`
	Delta         *decimal.Decimal `json:"delta"`
	Comparison    *decimal.Decimal `json:"comparison_cost"`
	OnBox         *decimal.Decimal `json:"on_box_savings"`
	Reference     *decimal.Decimal `json:"reference_cost"`
	Compression   *decimal.Decimal `json:"compression_savings"`
	ResponseCache *decimal.Decimal `json:"response_cache_savings"`
	Routing       *decimal.Decimal `json:"routing_savings"`
	Gross         *decimal.Decimal `json:"gross_savings"`
	Overhead      *decimal.Decimal `json:"overhead"`
	Net           *decimal.Decimal `json:"net_savings"`
	Floor         *decimal.Decimal `json:"floor"`
	Headroom      *decimal.Decimal `json:"headroom"`
}

// FigureNames are the figures' names in JSON, in the order of Figures.All.
var FigureNames = [...]string{
	"estimated_cost", "list_price", "prompt_cache_discount", "estimate", "delta", "comparison_cost", "on_box_savings", "reference_cost",
	"compression_savings", "response_cache_savings", "routing_savings", "gross_savings", "overhead", "net_savings", "floor", "headroom",
}

// All points at each figure.
func (f *Figures) All() [len(FigureNames)]**decimal.Decimal {
	return [...]**decimal.Decimal{
		&f.Cost, &f.List, &f.Discount, &f.Estimate, &f.Delta, &f.Comparison, &f.OnBox, &f.Reference,
		&f.Compression, &f.ResponseCache, &f.Routing, &f.Gross, &f.Overhead, &f.Net, &f.Floor, &f.Headroom,
	}
}

// Share is what the row alone adds to each figure of a report, so that the
// shares of any rows sum to their report. It is nil where the row adds nothing known.
func (r *Row) Share() Figures {
	f := r.amounts(r.share())
	if r.Unpriced && r.used() {
		f = Figures{Overhead: f.Overhead}
	}
	return f
}

func (r *Row) amounts(s *sums) Figures {
	v := s.savings()
	f := Figures{
		Cost: new(s.money(cost)), List: new(s.money(list)), Comparison: r.Comparison.Cost, OnBox: v.OnBox,
		Reference: v.Reference, Compression: v.Compression, ResponseCache: v.ResponseCache, Routing: v.Routing,
		Gross: v.Gross, Overhead: &v.Overhead, Net: v.Net,
	}
	f.Discount = new(f.List.Sub(*f.Cost))
	if s.n[withEstimate] > 0 {
		f.Estimate = new(s.money(estimate))
		f.Delta = new(s.money(delta))
	}
	if r.Floor.Cost != nil || r.Superseded {
		f.Floor = &v.Floor
		f.Headroom = &v.Headroom
	}
	return f
}

// comparisonWith is what the whole answer would have cost on the comparison model.
func (r *Row) comparisonWith(others []*Row) *decimal.Decimal {
	total := r.Comparison.Cost
	for _, row := range others {
		if total != nil && row.Comparison.Cost != nil {
			total = new(total.Add(*row.Comparison.Cost))
		}
	}
	return total
}

// figures sums a request's rows, and gives the cause of each figure that is missing.
func (r *Row) figures(earlier []*Row) (Figures, map[string]string) {
	s := r.share()
	lacking := r // lacking is the row whose model has no price, if any has none.
	for _, row := range earlier {
		s.add(row.share())
		if row.Unpriced {
			lacking = row
		}
	}
	f := r.amounts(s)
	f.Comparison = r.comparisonWith(earlier)
	all := f.All()
	missing := map[string]string{}
	// The first cause given for a figure stands.
	withhold := func(applies bool, cause string, figures ...**decimal.Decimal) {
		for i, figure := range all {
			for _, withheld := range figures {
				if applies && figure == withheld && missing[FigureNames[i]] == "" {
					*figure = nil
					missing[FigureNames[i]] = cause
				}
			}
		}
	}
	noPrice := func(role, model string) string { return fmt.Sprintf("%s %q has no price", role, model) }
	optimization := []**decimal.Decimal{&f.Reference, &f.Compression, &f.ResponseCache, &f.Routing, &f.Gross, &f.Net}
	compared := append([]**decimal.Decimal{&f.Estimate, &f.Delta, &f.Comparison, &f.OnBox, &f.Floor, &f.Headroom}, optimization...)

	withhold(r.Status == InFlight, "the request has not ended", all[:]...)
	withhold(r.Void != nil, "the request is void", compared...)
	withhold(r.Outcome == Refused && len(earlier) == 0, "the request was refused", compared...)
	withhold(r.Labels[Place] == External, "a request to a provider's model adds nothing", &f.Comparison)
	if s.n[pending] > 0 {
		cause := noPrice("model", lacking.Labels[Model])
		withhold(true, cause, &f.Cost, &f.List, &f.Discount, &f.Estimate, &f.Delta, &f.Floor, &f.Headroom)
		withhold(r.Labels[Place] != External, cause, &f.OnBox)
		withhold(true, cause, optimization...)
	}
	withhold(r.Superseded, "it is on the receipt of the request's last attempt", compared...)
	withhold(!r.used() && len(earlier) == 0, "nothing was used", compared...)
	withhold(r.Cache != "", "the response cache answered", &f.Estimate, &f.Delta, &f.Floor, &f.Headroom)
	withhold(f.Estimate == nil, "no estimate was made", &f.Estimate, &f.Delta)
	withhold(f.Comparison == nil && r.Comparison.Model == "", "it was not compared", &f.Comparison)
	withhold(f.Comparison == nil, noPrice("the comparison model", r.Comparison.Model), &f.Comparison)
	withhold(f.OnBox == nil, missing["comparison_cost"], &f.OnBox)
	withhold(f.Reference == nil, noPrice("the reference model", r.Reference.Model), optimization...)
	withhold(f.Floor == nil, "no eligible model has a price", &f.Floor, &f.Headroom)
	return f, missing
}
