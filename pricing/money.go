// Package pricing turns token counts into money: exact decimal dollars, the
// rates they come from, and the price book that says which rates apply.
package pricing

import (
	"regexp"
	"strings"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/internal/base/words"
)

// Format shows an amount as people read it: rounded once, half up, to cents.
// An amount that is not zero never looks like zero.
func Format(amount decimal.Decimal) string { return words.Dollars(amount) }

// Exact shows an amount with every digit that it has.
func Exact(amount decimal.Decimal) string { return words.ExactDollars(amount) }

// The ways to write a number. A lone comma before exactly three digits fits
// both groupedComma and decimalComma, and so is ambiguous.
var (
	decimalPoint = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$`)
	groupedComma = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	decimalComma = regexp.MustCompile(`^(\d*,\d+|[1-9]\d{0,2}(\.\d{3})+,\d+)$`)
	groupedSpace = regexp.MustCompile(`^[1-9]\d{0,2}([\pZ'’]\d{3})+([.,]\d+)?$`)
	groupMark    = regexp.MustCompile(`[\pZ'’]`)
	currency     = regexp.MustCompile(`(?i)^(us\$|usd|\$)\pZ*|\pZ*(usd|\$)$`)
)

// maxDigits bounds an amount on each side of its decimal point.
const maxDigits = 15

// ParseAmount reads a number that is not negative, as people type it: "$0.15",
// ".15", "0,15", "1,234.50". Its error names field.
func ParseAmount(field, typed string) (decimal.Decimal, error) {
	refuse := func(format string, args ...any) (decimal.Decimal, error) {
		return decimal.Zero, problem.Invalid(field, format, args...)
	}
	typed = strings.TrimSpace(typed)
	if len(typed) > 4*maxDigits {
		return refuse("is too long to be a number")
	}
	text := currency.ReplaceAllString(typed, "")
	if groupedSpace.MatchString(text) {
		text = groupMark.ReplaceAllString(text, "")
	}
	grouped := groupedComma.MatchString(text)
	comma := decimalComma.MatchString(text)
	switch {
	case typed == "":
		return refuse("is required")
	case strings.HasPrefix(text, "-") || strings.HasPrefix(text, "−"):
		return refuse("%s is negative; use 0 or more", typed)
	case grouped && comma:
		return refuse("%s is ambiguous; write %s or %s", typed, strings.Replace(text, ",", "", 1), strings.Replace(text, ",", ".", 1))
	case grouped:
		text = strings.ReplaceAll(text, ",", "")
	case comma:
		text = strings.NewReplacer(".", "", ",", ".").Replace(text)
	}
	if !decimalPoint.MatchString(text) {
		return refuse("%q is not a number; write it like 0.15", typed)
	}
	amount, err := decimal.NewFromString(text)
	if err != nil || amount.GreaterThanOrEqual(decimal.New(1, maxDigits)) || !amount.Equal(amount.Truncate(maxDigits)) {
		return refuse("%s has more than %d digits on one side of the decimal point", typed, maxDigits)
	}
	return amount, nil
}
