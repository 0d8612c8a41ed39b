// Package words writes counts, shares, sizes and times as people read them.
package words

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Missing stands for a figure that is not known, which is not the same as 0.
const Missing = "—"

// Count writes an exact count with thousands separators.
func Count[N ~int | ~int64 | ~uint64](n N) string { return humanize.Comma(int64(n)) }

// Plural writes a count with its regular noun.
func Plural[N ~int | ~int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Percent writes part as a share of whole. It says 0% or 100% only when exact.
func Percent[N ~int | ~int64 | ~float64](part, whole N) string {
	if whole == 0 {
		return Missing
	}
	share := 100 * float64(part) / float64(whole)
	switch {
	case share > 0 && share < 0.1:
		return "<0.1%"
	case share > 99.9 && share < 100:
		return ">99.9%"
	default:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", share), ".0") + "%"
	}
}

// Sentence makes a message stand alone, with a full stop and, unless it opens with an address or a key, a capital.
func Sentence(message string) string {
	message = strings.TrimSuffix(message, ".")
	firstWord, _, _ := strings.Cut(message, " ")
	if strings.ContainsAny(firstWord, "/._#@") {
		return message + "."
	}
	return Capital(message) + "."
}

// Capital starts one of our own words or phrases with a capital.
func Capital(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// Bytes writes a size in binary units.
func Bytes[N ~int64 | ~uint64](n N) string { return humanize.IBytesN(uint64(n), 3) }

// Between writes how long before now t was, or how soon it is.
func Between(now, t time.Time) string {
	gap := t.Sub(now).Abs()
	var span string
	switch {
	case gap < time.Minute && t.After(now):
		return "in under a minute"
	case gap < time.Minute:
		return "just now"
	case gap < 90*time.Minute:
		span = Plural(gap.Round(time.Minute)/time.Minute, "minute")
	case gap < 36*time.Hour:
		span = Plural(gap.Round(time.Hour)/time.Hour, "hour")
	case gap < 45*24*time.Hour:
		span = Plural(gap.Round(24*time.Hour)/(24*time.Hour), "day")
	default:
		return t.In(now.Location()).Format("on Jan 2, 2006")
	}
	if t.After(now) {
		return "in " + span
	}
	return span + " ago"
}
