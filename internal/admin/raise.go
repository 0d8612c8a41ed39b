package admin

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
	"launchpad/meter"
	"launchpad/quota"
)

const (
	// longestRaise keeps a raise temporary.
	longestRaise = 366 * 24 * time.Hour
	// maxRaises bounds a limit's raises that end at different times.
	maxRaises = 20
)

// RaiseLimit adds to a limit until a time, on top of any raise that it has.
// until is a span such as "2h" or "3 days", a last day or a time. Blank is when
// the limit resets, or the end of the day for one that only paces traffic.
func (s *Service) RaiseLimit(who Principal, seen setting.Revision, owner quota.Owner, selector LimitSelector, amount, until string) error {
	if err := who.may(Change, s.teamThatSetsLimitsOf(owner)); err != nil {
		return err
	}
	return s.editLimits(who, seen, owner, s.raising(selector, amount, until))
}

func (s *Service) raising(selector LimitSelector, amount, until string) limitsEdit {
	return s.editingOne(selector, func(limits []quota.Limit, i int) ([]quota.Limit, error) {
		raise, err := s.addRaise(limits[i], amount, until)
		limits[i].Raise = raise
		return limits, err
	})
}

// RaisePreview is what a raise would make of a limit.
type RaisePreview struct {
	Before decimal.Decimal `json:"before" doc:"The amount in force now."`
	After  decimal.Decimal `json:"after" doc:"The amount that would be in force."`
	Text   string          `json:"text" doc:"The same in a sentence, with when each raise ends."`
}

// PreviewRaise says what RaiseLimit would do, and changes nothing.
func (s *Service) PreviewRaise(who Principal, owner quota.Owner, selector LimitSelector, amount, until string) (RaisePreview, error) {
	if err := who.may(Change, s.teamThatSetsLimitsOf(owner)); err != nil {
		return RaisePreview{}, err
	}
	limits := s.enforcer.Limits(owner)
	i, err := s.pickLimit(limits, selector)
	if err != nil {
		return RaisePreview{}, err
	}
	now := s.now()
	raised := limits[i]
	raised.Raise, err = s.addRaise(limits[i], amount, until)
	if err != nil {
		return RaisePreview{}, err
	}
	show := raised.Dimension.Format
	preview := RaisePreview{Before: limits[i].AmountAt(now), After: raised.AmountAt(now)}
	preview.Text = "The limit goes from " + show(preview.Before) + " to "
	for _, step := range raised.Raise.Steps() {
		preview.Text += show(raised.Amount.Add(step.By)) + " until " + step.Until.In(s.zone).Format("Jan 2, 2006, 15:04 MST") + ", then "
	}
	preview.Text += "back to " + show(raised.Amount) + "."
	return preview, nil
}

// addRaise returns the limit's raises with one more.
func (s *Service) addRaise(limit quota.Limit, amount, until string) (*quota.Raise, error) {
	by, err := parseRaise(limit, amount)
	if err != nil {
		return nil, err
	}
	end, err := s.parseUntil(until, limit.Window)
	if err != nil {
		return nil, err
	}
	raise := limit.Raise.At(s.now()).Plus(by, end)
	if len(raise.Steps()) > maxRaises {
		return nil, problem.Conflict("by", "the limit has %d raises already; end them, or change its amount", maxRaises)
	}
	return raise, nil
}

func parseRaise(limit quota.Limit, amount string) (decimal.Decimal, error) {
	by, err := limit.Dimension.ParseAmount("by", strings.TrimPrefix(strings.TrimSpace(amount), "+"))
	if err == nil && by.IsZero() {
		err = problem.Invalid("by", "must be more than 0")
	}
	return by, err
}

// EndRaise takes a limit back to its own amount.
func (s *Service) EndRaise(who Principal, seen setting.Revision, owner quota.Owner, selector LimitSelector) error {
	if err := who.may(Change, s.teamThatSetsLimitsOf(owner)); err != nil {
		return err
	}
	return s.editLimits(who, seen, owner, s.editingOne(selector, func(limits []quota.Limit, i int) ([]quota.Limit, error) {
		limits[i].Raise = nil
		return limits, nil
	}))
}

var (
	wholeSpan = regexp.MustCompile(`^(\d{1,4}) ?(s|m|h|d|w)(?:econds?|in|inutes?|ours?|ays?|eeks?)?$`)
	spanUnits = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}
)

// ParseEnd reads when something is to end: a span from now such as "2h" or "3 days", a last day, or a time.
// A day is one of now's zone, and blank is the zero time.
func ParseEnd(field, typed string, now time.Time) (time.Time, error) {
	typed = strings.TrimSpace(typed)
	if span, ok := parseSpan(typed); ok {
		return now.Add(span).Truncate(time.Millisecond), nil
	}
	_, end, err := ParseDay(field, typed, now.Location())
	if err != nil {
		return end, problem.Invalid(field, "%.40q is not a span like 2h or 3d, a last day like 2026-01-31, or a time like 2026-01-31T09:00:00Z", typed)
	}
	return end, nil
}

func parseSpan(typed string) (time.Duration, bool) {
	if match := wholeSpan.FindStringSubmatch(strings.ToLower(typed)); match != nil {
		count, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
		return time.Duration(count) * spanUnits[match[2]], true
	}
	span, err := time.ParseDuration(typed)
	return span, err == nil
}

func (s *Service) parseUntil(typed string, window meter.Window) (time.Time, error) {
	now := s.now()
	until, err := ParseEnd("until", typed, now)
	switch {
	case err != nil:
		return until, err
	case strings.TrimSpace(typed) == "":
		if window == meter.Minute {
			window = ""
		}
		_, until = cmp.Or(window, meter.Day).Period(now, s.zone)
	case !until.After(now):
		return until, problem.Invalid("until", "is in the past")
	case until.Sub(now) > longestRaise:
		return until, problem.Invalid("until", "is over a year away; change the limit instead")
	}
	return until, nil
}
