package admin

import (
	"io"
	"strings"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/admin/statement"
	"launchpad/internal/base/problem"
	"launchpad/internal/base/sheet"
	"launchpad/internal/base/words"
	"launchpad/meter"
	"launchpad/pricing"
)

// StatementQuery says which statement is wanted.
type StatementQuery struct {
	Month string `query:"month" minLength:"1" doc:"Such as 2026-12, or last or this. The default is last."`
	Team  string `query:"team" minLength:"1" doc:"Left out, the statement has every team that the caller may see."`
}

// Statement sums a month from the rollups, which are kept after its rows have expired.
func (s *Service) Statement(who Principal, q StatementQuery) (statement.Statement, error) {
	result, _, err := s.statement(who, q)
	return result, err
}

// ExportStatement prepares a statement's lines as CSV.
func (s *Service) ExportStatement(who Principal, q StatementQuery) (Download, error) {
	result, incomplete, err := s.statement(who, q)
	if err != nil {
		return Download{}, err
	}
	name := "launchpad-statement-" + result.Month
	if !result.Ended {
		name += "-so-far"
	}
	if incomplete != "" {
		name += "-incomplete"
	}
	write := func(w io.Writer) error { return result.Write(sheet.NewWriter(w, sheet.CSV)) }
	return Download{Name: name, Format: sheet.CSV, Incomplete: incomplete, Write: write}, nil
}

// statement also says why its money is not whole, if it is not.
func (s *Service) statement(who Principal, q StatementQuery) (_ statement.Statement, incomplete string, err error) {
	filter, err := s.statementFilter(who, q)
	if err != nil {
		return statement.Statement{}, "", err
	}
	report, err := s.ledger.Cross(filter, []meter.Dimension{meter.Team, meter.Provider, meter.Model, meter.Traffic})
	if err != nil {
		return statement.Statement{}, "", err
	}
	costCentres, err := access.CostCentresAt(s.db, filter.To)
	if err != nil {
		return statement.Statement{}, "", err
	}

	var lines []statement.Line
	var production, demo meter.Totals
	for _, group := range report.Groups {
		team, provider, model, traffic := s.spelling(meter.Team, group.Values[0]), group.Values[1], group.Values[2], group.Values[3]
		switch {
		case !who.covers(team):
		case traffic != meter.Production:
			demo.Add(&group.Totals)
		case group.Requests > 0 || !group.Cost.IsZero():
			production.Add(&group.Totals)
			lines = append(lines, statement.NewLine(costCentres[access.Fold(team)], team, provider, model, group.Totals))
		}
	}

	var gaps []string
	if !report.ExpiredBefore.IsZero() {
		gaps = append(gaps, "a part of the first or last hour is left out: the time zone has changed since, and its rows have expired")
	}
	if production.Pending > 0 {
		gaps = append(gaps, "the amounts leave out "+words.Plural(production.Pending, "request")+" to a model that has no price yet")
	}
	now := s.now()
	period := statement.Period{
		Month: filter.From.In(s.zone).Format(statement.MonthLayout), Zone: s.zone.String(), Ended: !now.Before(filter.To),
		FirstDay: filter.From.In(s.zone).Format(time.DateOnly), LastDay: filter.To.Add(-1).In(s.zone).Format(time.DateOnly),
	}
	return statement.New(period, now.Truncate(time.Second), lines, statementNotes(period, gaps, production, demo)), strings.Join(gaps, "; "), nil
}

func (s *Service) statementFilter(who Principal, q StatementQuery) (f meter.Filter, err error) {
	if err := who.Check(View); err != nil {
		return f, err
	}
	if team := strings.TrimSpace(q.Team); team != "" {
		if err := who.may(View, team); err != nil {
			return f, err
		}
		f.Where = map[meter.Dimension]string{meter.Team: s.spelling(meter.Team, team)}
		if _, unknown := s.directory.Team(team); unknown != nil && !s.hasUsage(f) {
			return f, problem.Invalid("team", "there is no team named %.100q, and no usage under that name", team)
		}
	}
	f.From, f.To, err = s.parseMonth(q.Month)
	return f, err
}

// hasUsage reports whether a filter picks any request. A fault of the ledger is left to the reading that follows.
func (s *Service) hasUsage(f meter.Filter) bool {
	found := false
	err := s.ledger.Scan(f, nil, func(*meter.Labels, *meter.Totals) { found = true })
	return found || err != nil
}

func (s *Service) parseMonth(typed string) (from, to time.Time, err error) {
	thisMonth, _ := meter.Month.Period(s.now(), s.zone)
	var within time.Time
	switch typed = strings.ToLower(strings.TrimSpace(typed)); typed {
	case "", "last":
		within = thisMonth.Add(-1)
	case "this":
		within = thisMonth
	default:
		within, err = time.ParseInLocation("2006-1-2", typed+"-15", s.zone)
	}
	if err != nil || within.Year() < 2000 {
		return from, to, problem.Invalid("month", "%.40q is not a month like 2026-12, or last or this", typed)
	}
	from, to = meter.Month.Period(within, s.zone)
	if from.After(thisMonth) {
		return from, to, problem.Invalid("month", "%s has not begun", typed)
	}
	return from, to, nil
}

func statementNotes(period statement.Period, gaps []string, production, demo meter.Totals) (notes []string) {
	if !period.Ended {
		notes = append(notes, "The month has not ended, so these figures will grow.")
	}
	for _, gap := range gaps {
		notes = append(notes, words.Sentence(gap))
	}
	if production.Estimated > 0 {
		notes = append(notes, "The tokens of "+words.Plural(production.Estimated, "request")+" are estimated, because their counts never came.")
	}
	if production.Voided > 0 {
		notes = append(notes, "An administrator voided "+words.Plural(production.Voided, "request")+", whose tokens and money are left out.")
	}
	if demo.Cost.IsPositive() {
		notes = append(notes, "Demo traffic, such as the Playground's, is left out. It cost "+pricing.Format(demo.Cost)+".")
	}
	return notes
}
