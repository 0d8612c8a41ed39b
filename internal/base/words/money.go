package words

import (
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/shopspring/decimal"
)

// Dollars shows an amount in cents. One that rounds to nothing, but is not, shows as less than a cent.
func Dollars(amount decimal.Decimal) string {
	cents := amount.Abs().Round(2)
	if cents.IsZero() && !amount.IsZero() {
		return sign(amount) + "<$0.01"
	}
	return sign(amount) + unsigned(cents)
}

// ExactDollars shows an amount with every digit that it has.
func ExactDollars(amount decimal.Decimal) string { return sign(amount) + unsigned(amount.Abs()) }

func sign(amount decimal.Decimal) string {
	if amount.IsNegative() {
		return "−"
	}
	return ""
}

func unsigned(amount decimal.Decimal) string {
	_, fraction, _ := strings.Cut(amount.String(), ".")
	return "$" + humanize.BigComma(amount.BigInt()) + "." + fraction + "00"[min(len(fraction), 2):]
}
