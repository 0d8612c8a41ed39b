package ui

import (
	"context"
	"fmt"
	"time"

	"launchpad/internal/base/words"
)

// Missing stands for a figure that is not known, which is not the same as 0.
const Missing = words.Missing

// Count is words.Count, for templates.
func Count[N ~int | ~int64 | ~uint64](n N) string { return words.Count(n) }

// Plural is words.Plural, for templates.
func Plural[N ~int | ~int64](n N, noun string) string { return words.Plural(n, noun) }

// Percent is words.Percent, for templates.
func Percent[N ~int | ~int64 | ~float64](part, whole N) string { return words.Percent(part, whole) }

// Sentence is words.Sentence, for templates.
func Sentence(message string) string { return words.Sentence(message) }

// Capital is words.Capital, for templates.
func Capital(text string) string { return words.Capital(text) }

// Clock writes t in the configured zone.
func Clock(ctx context.Context, t time.Time) string {
	return t.In(PageOf(ctx).Now.Location()).Format("Jan 2, 2006, 15:04 MST")
}

// Relative writes how long ago t was, or how soon it is.
func Relative(ctx context.Context, t time.Time) string { return words.Between(PageOf(ctx).Now, t) }

// length is an SVG length: a fraction of the drawing, kept inside it.
func length(fraction float64) string { return fmt.Sprintf("%.2f%%", 100*min(max(fraction, 0), 1)) }

// Bytes is words.Bytes, for templates.
func Bytes[N ~int64 | ~uint64](n N) string { return words.Bytes(n) }
