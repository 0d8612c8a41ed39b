package sheet

import (
	"regexp"
	"strings"
)

// DecimalMark is how a table writes its fractions, which decides what 1.500 and 1,500 mean in it.
type DecimalMark int

// The marks.
const (
	// UnknownMark is that of a table whose numbers do not show one.
	UnknownMark DecimalMark = iota
	DecimalPoint
	DecimalComma
	// MixedMarks is that of a table whose numbers show both.
	MixedMarks = DecimalPoint | DecimalComma
)

var (
	// ambiguous has one mark before three digits, which may be a fraction or may be thousands.
	ambiguous = regexp.MustCompile(`^([^\d.,]*[1-9]\d{0,2})([.,])(\d{3})([^\d.,]*)$`)
	// lastMark finds the mark that a number has last.
	lastMark = regexp.MustCompile(`([.,])\d+[^\d.,]*$`)
	// dottedThousands has dots that can only group thousands.
	dottedThousands = regexp.MustCompile(`^[^\d.,]*[1-9]\d{0,2}(\.\d{3}){2,}[^\d.,]*$`)

	markWritten   = map[string]DecimalMark{".": DecimalPoint, ",": DecimalComma}
	markBesideOne = map[string]DecimalMark{".": DecimalComma, ",": DecimalPoint}
)

// MarkOfAmount is the decimal mark that an amount shows. Join several cells' marks with |.
func MarkOfAmount(cell string) DecimalMark {
	last := lastMark.FindStringSubmatch(cell)
	switch {
	case last == nil || IsAmbiguous(cell):
		return UnknownMark
	case strings.Count(cell, last[1]) > 1:
		return markBesideOne[last[1]] // A mark that is repeated groups thousands.
	}
	return markWritten[last[1]]
}

// MarkOfCount is MarkOfAmount for a whole number, in which a mark before three digits groups thousands.
func MarkOfCount(cell string) DecimalMark {
	if parts := ambiguous.FindStringSubmatch(cell); parts != nil {
		return markBesideOne[parts[2]]
	}
	return MarkOfAmount(cell)
}

// IsAmbiguous reports whether a number's meaning depends on the decimal mark.
func IsAmbiguous(cell string) bool { return ambiguous.MatchString(cell) }

// Clarify rewrites a number so that it means the same to any reader. Without one known mark, it changes nothing.
func (m DecimalMark) Clarify(cell string) string {
	if dottedThousands.MatchString(cell) {
		return strings.ReplaceAll(cell, ".", "")
	}
	parts := ambiguous.FindStringSubmatch(cell)
	switch {
	case parts == nil || m == UnknownMark || m == MixedMarks:
		return cell
	case markWritten[parts[2]] == m:
		return parts[1] + "." + parts[3] + "0" + parts[4]
	}
	return parts[1] + parts[3] + parts[4]
}

// Readings says both things that an ambiguous number may mean, each in a form that is clear.
func Readings(cell string) string {
	parts := ambiguous.FindStringSubmatch(cell)
	return parts[1] + parts[3] + " or " + parts[1] + "." + parts[3] + "0"
}
