package console

import (
	"slices"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"
	"github.com/shopspring/decimal"

	"launchpad/internal/admin"
	"launchpad/internal/admin/statement"
	"launchpad/web/ui"
)

const (
	statementPath     = usagePath + "/statement"
	statementFilePath = statementPath + "/export"
	// monthsOffered is how far back the choice of months goes. An address can name any.
	monthsOffered = 25
)

func (con *Console) registerStatement(router *gin.RouterGroup) {
	router.GET(statementPath, con.requireSession, con.show(func(v *visit) (templ.Component, error) {
		s, err := v.service.Statement(v.who, v.statementQuery())
		return statementPage(v, s), err
	}))
	router.GET(statementFilePath, con.requireSessionForFile, func(c *gin.Context) {
		v := visitOf(c)
		v.download(v.service.ExportStatement(v.who, v.statementQuery()))
	})
}

func (v *visit) statementQuery() admin.StatementQuery {
	return admin.StatementQuery{Month: v.c.Query("month"), Team: v.c.Query("team")}
}

// monthTitle writes 2026-12 as December 2026.
func monthTitle(month string) string {
	first, _ := time.Parse(statement.MonthLayout, month) // The month is one of ours.
	return first.Format("January 2006")
}

func (v *visit) monthOptions(shown string) (options []ui.Option) {
	var months []string
	for back := range monthsOffered {
		months = append(months, time.Date(v.now.Year(), v.now.Month()-time.Month(back), 1, 0, 0, 0, 0, time.UTC).Format(statement.MonthLayout))
	}
	if !slices.Contains(months, shown) {
		months = append(months, shown)
	}
	for _, month := range months {
		options = append(options, ui.Option{Value: month, Label: monthTitle(month)})
	}
	return options
}

func (v *visit) statementTeamOptions() []ui.Option {
	var names []string
	for _, team := range lookUp(v, v.service.Teams) {
		names = append(names, team.Name)
	}
	if shown := v.c.Query("team"); shown != "" && !slices.Contains(names, shown) {
		names = append(names, shown)
	}
	return append([]ui.Option{{Label: "All"}}, ui.Options(names...)...)
}

// inCents writes an amount of a statement, whose heading names the currency.
func inCents(amount decimal.Decimal) string {
	fixed := amount.StringFixed(2)
	return ui.Count(amount.IntPart()) + fixed[len(fixed)-len(".00"):]
}
