package sheet

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// DateOrder is how a table writes dates such as 01/02/2026.
type DateOrder int

// The orders.
const (
	// UnknownOrder is that of a table whose dates do not show one.
	UnknownOrder DateOrder = iota
	DayFirst
	MonthFirst
)

// The forms of a date, once dateWords has put single spaces between its parts.
var (
	plainLayouts = []string{
		"2006 1 2", "20060102", "2006 Jan 2", "2006 January 2",
		"2 Jan 2006", "2 January 2006", "2 Jan 06", "2 January 06",
		"Jan 2 2006", "January 2 2006", "Jan 2 06", "January 2 06",
	}
	dayFirstLayouts   = []string{"2 1 2006", "2 1 06"}
	monthFirstLayouts = []string{"1 2 2006", "1 2 06"}
)

var (
	timeOfDay  = regexp.MustCompile(`(?i)(t|\pZ+)\d{1,2}:\d\d.*$`)
	weekday    = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)\pL*`)
	ordinal    = regexp.MustCompile(`(?i)(\d)(st|nd|rd|th)\b( of\b)?`)
	september  = regexp.MustCompile(`(?i)\bsept\b`)
	serial     = regexp.MustCompile(`^([3-6]\d{4})([.,]\d+)?$`)
	dottedDate = regexp.MustCompile(`^\d{1,2}\.\pZ?\d{1,2}\.`)
)

// serialEpoch is the day that spreadsheets count their dates from.
var serialEpoch = time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)

func dateWords(cell string) string {
	cell = timeOfDay.ReplaceAllString(cell, "")
	cell = weekday.ReplaceAllString(cell, "")
	cell = ordinal.ReplaceAllString(cell, "$1")
	cell = september.ReplaceAllString(cell, "Sep")
	return strings.TrimSpace(notWord.ReplaceAllString(cell, " "))
}

// dayIn reads a date in the first of the layouts that fits, as YYYY-MM-DD. It is "" if none does.
func dayIn(layouts []string, cell string) string {
	words := dateWords(cell)
	for _, layout := range layouts {
		if day, err := time.Parse(layout, words); err == nil {
			return day.Format(time.DateOnly)
		}
	}
	return ""
}

// OrderOf is the order that a date shows. Join several cells' orders with |.
func OrderOf(cell string) DateOrder {
	fitsDayFirst := dayIn(dayFirstLayouts, cell) != ""
	fitsMonthFirst := dayIn(monthFirstLayouts, cell) != ""
	switch {
	case fitsDayFirst && (!fitsMonthFirst || dottedDate.MatchString(cell)):
		return DayFirst
	case fitsMonthFirst && !fitsDayFirst:
		return MonthFirst
	}
	return UnknownOrder
}

// Day reads a date as people and spreadsheets write it, and returns it as YYYY-MM-DD. Blank stays blank.
func (order DateOrder) Day(cell string) (string, error) {
	if cell == "" {
		return "", nil
	}
	if match := serial.FindStringSubmatch(cell); match != nil {
		days, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
		return serialEpoch.AddDate(0, 0, days).Format(time.DateOnly), nil
	}
	if day := dayIn(plainLayouts, cell); day != "" {
		return day, nil
	}
	if own := OrderOf(cell); own != UnknownOrder {
		order = own
	}
	dayFirst := dayIn(dayFirstLayouts, cell)
	monthFirst := dayIn(monthFirstLayouts, cell)
	switch {
	case dayFirst == "" && monthFirst == "":
		return "", fmt.Errorf("%.60q is not a date; write it like 2026-11-23", cell)
	case order == DayFirst || dayFirst == monthFirst:
		return dayFirst, nil
	case order == MonthFirst:
		return monthFirst, nil
	}
	return "", fmt.Errorf("%s is ambiguous; write %s or %s", cell, dayFirst, monthFirst)
}
