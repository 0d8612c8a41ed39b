package energy

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
	"launchpad/pricing"
)

// Figures are what the operator says that the machine costs. They price all
// readings, past ones too, so they can be entered or corrected at any time.
type Figures struct {
	Electricity   decimal.Decimal `json:"electricity_per_kwh"`
	HardwarePrice decimal.Decimal `json:"hardware_price"`
	LifetimeYears decimal.Decimal `json:"lifetime_years"`
	// InService is when the hardware's lifetime began. Zero means at the first reading.
	InService time.Time `json:"in_service,omitzero" required:"false"`
	Changed   time.Time `json:"changed_at"`
}

// TypedFigures are Figures as someone wrote them.
type TypedFigures struct{ Electricity, HardwarePrice, LifetimeYears, InService string }

var (
	// A machine's price has no thousandths of a dollar, so 30,000 and 30.000 are both thousands.
	thousands = regexp.MustCompile(`^[^\d.,]*[1-9]\d{0,2}((,\d{3})+|(\.\d{3})+)[^\d.,]*$`)
	perKWh    = regexp.MustCompile(`(?i)\pZ*(/|per)\pZ*kwh$`)
	cents     = regexp.MustCompile(`(?i)\pZ*(¢|c|ct|cents?)$`)
	years     = regexp.MustCompile(`(?i)\pZ*(y|yrs?|years?)$`)
	months    = regexp.MustCompile(`(?i)\pZ*(mo|months?)$`)
)

// Parse reads the three amounts, which may carry their units. InService is the caller's to read.
func (t TypedFigures) Parse() (f Figures, err error) {
	electricity := perKWh.ReplaceAllString(strings.TrimSpace(t.Electricity), "")
	f.Electricity, err = parseIn("electricity_per_kwh", electricity, cents, 100)
	if err != nil {
		return f, err
	}
	if f.Electricity.GreaterThan(decimal.NewFromInt(3)) {
		return f, problem.Invalid("electricity_per_kwh", "%s a kWh is over the limit of $3; for cents, write it like 0.12 or 12c", pricing.Exact(f.Electricity))
	}
	if thousands.MatchString(t.HardwarePrice) {
		t.HardwarePrice = strings.NewReplacer(",", "", ".", "").Replace(t.HardwarePrice)
	}
	f.HardwarePrice, err = pricing.ParseAmount("hardware_price", t.HardwarePrice)
	if err != nil {
		return f, err
	}
	if f.HardwarePrice.GreaterThan(decimal.New(1, 9)) {
		return f, problem.Invalid("hardware_price", "must be at most $1,000,000,000")
	}
	lifetime := years.ReplaceAllString(strings.TrimSpace(t.LifetimeYears), "")
	f.LifetimeYears, err = parseIn("lifetime_years", lifetime, months, 12)
	if err != nil {
		return f, err
	}
	if f.LifetimeYears.LessThan(decimal.New(8, -2)) || f.LifetimeYears.GreaterThan(decimal.NewFromInt(20)) {
		return f, problem.Invalid("lifetime_years", "must be from 1 month to 20 years; write it like 3 or 36 months")
	}
	return f, nil
}

// parseIn reads an amount that may be written in a smaller unit, of which so many make one.
func parseIn(field, typed string, unit *regexp.Regexp, many int64) (decimal.Decimal, error) {
	number := unit.ReplaceAllString(typed, "")
	amount, err := pricing.ParseAmount(field, cmp.Or(number, typed))
	if number != typed {
		amount = amount.DivRound(decimal.NewFromInt(many), 8)
	}
	return amount, err
}

var figuresSetting = setting.Definition[*Figures]{
	Table: "energy_settings",
	FirstRevision: func(f *Figures) setting.Revision {
		return setting.Revision(strconv.FormatInt(f.Changed.UnixNano(), 36))
	},
}

const figuresKey = "figures"

// Figures returns the figures, which are nil until the operator has entered them.
func (m *Meter) Figures() setting.Current[*Figures] { return m.figures.Get() }

// SetFigures replaces the figures. Nil removes them.
func (m *Meter) SetFigures(change *setting.Change, seen setting.Revision, f *Figures) error {
	if f == nil {
		return m.figures.Reset(change, seen)
	}
	return m.figures.Set(change, seen, f)
}
