package roster

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"launchpad/internal/access"
	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
	"launchpad/quota"
)

// column is one heading. read is nil if it is not one that an import uses.
type column struct {
	heading, means string
	read           func(r *Row, cell string) error
	// dimension is set if the column is a limit.
	dimension quota.Dimension
	// qualified is true for a heading such as "Work email", which gives way to a plain one that means the same.
	qualified bool
}

// synonyms maps a heading, in lower case and without spaces or marks, to the setting that it means.
var synonyms = map[string]string{
	"name": "name", "client": "name", "clientname": "name", "fullname": "name", "displayname": "name",
	"team": "team", "teamname": "team", "group": "team", "department": "team",
	"user": "user", "username": "user", "email": "user", "emailaddress": "user",
	"agent": "agent", "label": "label", "keylabel": "label", "application": "application", "environment": "environment",
	"models": "models", "model": "models", "weight": "weight",
}

// qualifiedHeadings match the headings of a staff list, written as the keys of synonyms are.
// A manager's or a company's name is not among them.
var qualifiedHeadings = map[string]*regexp.Regexp{
	"name": regexp.MustCompile(`^(employee|staff|(team|staff)?member|person|developer|engineer|worker|preferred|legal)s?(full)?(name)?$`),
	"user": regexp.MustCompile(`^(employee|staff|member|user|developer|client)?s?(work|business|company|corporate|office|primary)?e?mail(address|id)?(work|business)?$`),
	"team": regexp.MustCompile(`^((employee|staff)s?(team|department|group)|(department|group)name|dept|squad)$`),
}

func text(field func(*Row) *string) func(*Row, string) error {
	return func(r *Row, cell string) error {
		*field(r) = cell
		return nil
	}
}

var readers = map[string]func(*Row, string) error{
	"name":        text(func(r *Row) *string { return &r.Name }),
	"team":        text(func(r *Row) *string { return &r.Settings.Team }),
	"user":        text(func(r *Row) *string { return &r.Key.User }),
	"agent":       text(func(r *Row) *string { return &r.Key.Agent }),
	"label":       text(func(r *Row) *string { return &r.Key.Label }),
	"application": text(func(r *Row) *string { return &r.Key.Application }),
	"environment": text(func(r *Row) *string { return &r.Key.Environment }),
	"models": func(r *Row, cell string) error {
		r.Settings.Models = strings.FieldsFunc(cell, func(c rune) bool { return strings.ContainsRune(",;| ", c) })
		return nil
	},
	"weight": func(r *Row, cell string) error {
		weight, err := quota.Requests.ParseAmount("weight", cell)
		r.Settings.Weight = int(weight.IntPart())
		if err == nil && r.Settings.Weight == 0 {
			return problem.Invalid("weight", "must be from 1 to %d", access.MaxWeight)
		}
		return err
	},
}

// These are the words of a limit's heading, such as "Monthly budget (USD)" or "tokens_per_day".
var (
	dimensionWords = map[string]string{
		"cost": "cost", "budget": "cost", "spend": "cost", "dollars": "cost", "usd": "cost", "$": "cost",
		"tokens": "tokens", "token": "tokens", "requests": "requests", "request": "requests", "concurrency": "concurrency",
	}
	windowWords = map[string]string{
		"minute": "minute", "hour": "hour", "hourly": "hour", "day": "day", "daily": "day",
		"week": "week", "weekly": "week", "month": "month", "monthly": "month",
	}
	periodWords = []string{"per", "year", "yearly", "annual", "quarter", "quarterly", "mo"}
	limitWords  = []string{"limit", "quota", "cap", "max", "per", "a", "in"}
)

func wordsOf(heading string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(names.Fold(heading), "$", " $ "), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.Is(unicode.Sc, r)
	})
}

// columnOf refuses a heading that looks like a limit but is not one: ignoring it would leave clients unlimited.
func columnOf(heading string) (column, error) {
	c := column{heading: names.Tidy(heading)}
	words := wordsOf(heading)
	c.means = synonyms[strings.Join(words, "")]
	if c.means != "" {
		c.read = readers[c.means]
		return c, nil
	}
	for means, pattern := range qualifiedHeadings {
		if pattern.MatchString(strings.Join(words, "")) {
			return column{heading: c.heading, means: means, read: readers[means], qualified: true}, nil
		}
	}
	var limit quota.TypedLimit
	onlyLimitWords := true
	for _, word := range words {
		dimension := dimensionWords[word]
		window := windowWords[word]
		switch {
		case dimension != "" && cmp.Or(limit.Dimension, dimension) == dimension:
			limit.Dimension = dimension
		case window != "" && limit.Window == "":
			limit.Window = window
		case !slices.Contains(limitWords, word):
			onlyLimitWords = false
		}
	}
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(wanted, w) })
	}
	needsWindow := limit.Dimension != "concurrency"
	isLimit := onlyLimitWords && limit.Dimension != "" && needsWindow == (limit.Window != "")
	if !isLimit {
		looksLikeOne := limit.Dimension != "" && (onlyLimitWords || limit.Window != "" || has(periodWords...))
		if looksLikeOne || has("limit", "quota", "budget", "cap") {
			return c, problem.Invalid(Field, `the column %q is not a clear limit; call it "cost per month" (in dollars), "tokens per day" or the like, or remove it`, c.heading)
		}
		return c, nil
	}
	c.means = limit.Dimension + " " + limit.Window
	c.dimension = quota.Dimension(limit.Dimension)
	c.read = func(r *Row, cell string) error {
		limit.Amount = cell
		parsed, err := limit.Parse()
		r.Limits = append(r.Limits, parsed)
		return err
	}
	return c, nil
}

// headerScore counts the headings that we know, or is 0 if none can name a client.
func headerScore(cells []string) (known int) {
	named := false
	for _, cell := range cells {
		if c, _ := columnOf(cell); c.means != "" {
			known++
			named = named || c.means == "name" || c.means == "user"
		}
	}
	if !named {
		return 0
	}
	return known
}

func readHeader(cells []string) (columns []column, ignored []string, err error) {
	for _, cell := range cells {
		c, err := columnOf(cell)
		if err != nil {
			return nil, nil, err
		}
		columns = append(columns, c)
	}
	seen := map[string]string{}
	for i, c := range columns {
		if c.qualified && (seen[c.means] != "" || slices.ContainsFunc(columns, func(d column) bool { return d.means == c.means && !d.qualified })) {
			c = column{heading: c.heading}
			columns[i] = c
		}
		switch {
		case c.means != "" && seen[c.means] != "":
			return nil, nil, problem.Invalid(Field, "the columns %q and %q mean the same; keep one", seen[c.means], c.heading)
		case c.means == "" && c.heading != "":
			ignored = append(ignored, c.heading)
		}
		seen[c.means] = c.heading
	}
	return columns, ignored, nil
}
