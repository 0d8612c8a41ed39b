package console

import (
	"cmp"
	"fmt"

	"github.com/a-h/templ"
	"github.com/dustin/go-humanize"
	"github.com/shopspring/decimal"

	"launchpad/internal/admin"
	"launchpad/meter"
	"launchpad/web/ui"
)

// mechanisms are what optimization savings are made of, in the order in which they act on a request.
var mechanisms = []column{
	saved("compression", "Compression", true, func(s *meter.Savings) *decimal.Decimal { return s.Compression }),
	saved("response_cache", "Response cache", true, func(s *meter.Savings) *decimal.Decimal { return s.ResponseCache }),
	saved("routing", "Routing", true, func(s *meter.Savings) *decimal.Decimal { return s.Routing }),
}

var overheadColumn = saved("overhead", "Overhead", true, func(s *meter.Savings) *decimal.Decimal { return &s.Overhead })

type savingsView struct {
	*report
	query admin.UsageQuery
	admin.SavingsReport
	advice []admin.Recommendation
}

func showSavings(v *visit) (_ templ.Component, err error) {
	s := &savingsView{report: newReport(v, savingsPath)}
	s.query, err = s.usageQuery("chart", "sort")
	if err == nil {
		s.query.Also = []meter.Dimension{meter.Model}
		s.SavingsReport, err = v.service.Savings(v.who, s.query)
	}
	if err == nil && !v.who.IsLead() {
		s.advice, err = v.service.Recommendations(v.who)
	}
	return savingsPage(s, s.SavingsReport), s.explained(err)
}

func (s *savingsView) breakdown() breakdown {
	columns := append(append([]column{}, mechanisms...), overheadColumn, netColumn, onBoxColumn)
	return breakdown{s.report, "Savings", *s.query.By, s.Usage, columns}
}

// waterfall leads from the reference cost to what was spent. Beside each row is its amount: a saving is taken away.
func waterfall(u admin.Usage) (falls []ui.Fall, amounts []decimal.Decimal) {
	var level decimal.Decimal
	stand := func(label, help string) {
		falls = append(falls, ui.Fall{Label: label, Help: help, To: level.InexactFloat64(), Level: true})
		amounts = append(amounts, level)
	}
	move := func(label, help string, by decimal.Decimal) {
		from := level.InexactFloat64()
		level = level.Add(by)
		falls = append(falls, ui.Fall{Label: label, Help: help, From: from, To: level.InexactFloat64()})
		amounts = append(amounts, by)
	}
	s := u.Savings
	level = *s.Reference
	stand("Reference cost", "The requests as sent, on the reference model")
	move("Compression", "Tokens taken out of prompts", s.Compression.Neg())
	move("Response cache", ui.Plural(u.Totals.CacheHits, "request")+" that ran no engine", s.ResponseCache.Neg())
	move("Routing", "Served by another model than the reference", s.Routing.Neg())
	stand("List price", "Of the models that did serve them")
	move("Overhead", "Our own model calls", s.Overhead)
	stand("List price with overhead", "The reference cost less net savings")
	return falls, amounts
}

func percentOr(percent *float64) string {
	if percent == nil {
		return ui.Missing
	}
	text := humanize.FormatFloat("#,###.#", max(*percent, -*percent)) + "%"
	if *percent < 0 {
		return "−" + text
	}
	return text
}

func paybackText(l admin.FullyLoaded) (figure, note string) {
	switch months := l.PaybackMonths; {
	case months == nil:
		return ui.Missing, ui.Capital(cmp.Or(l.PaybackMissing, "The machine’s cost is not known"))
	case *months < 0.1:
		figure = "Under 3 days"
	case *months > 36:
		figure = humanize.FormatFloat("#,###.#", *months/12) + " years"
	default:
		figure = fmt.Sprintf("%.1f months", *months)
	}
	return figure, "Until the avoided cost, less electricity, matches the hardware’s price"
}

func paceNote(p meter.Projection) string {
	switch {
	case p.Missing != "":
		return ui.Sentence(p.Missing)
	case p.Days < 2:
		return fmt.Sprintf("At the pace of only %.1f hours. A forecast, never added to savings.", 24*p.Days)
	}
	return fmt.Sprintf("At the pace of these %.1f days. A forecast, never added to savings.", p.Days)
}
