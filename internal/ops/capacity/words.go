package capacity

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"launchpad/internal/base/words"
)

// This file words a report's figures, for the command line and the console alike.

// Tokens writes a size to three digits, such as 2.24M.
func Tokens(n int64) string {
	value, prefix := humanize.ComputeSI(float64(n))
	if value >= 100 {
		return fmt.Sprintf("%.0f%s", value, prefix)
	}
	return fmt.Sprintf("%.3g%s", value, prefix)
}

// Hours writes a length of time, in minutes or seconds if it is short.
func Hours(hours float64) string {
	switch minutes := 60 * hours; {
	case hours == 0:
		return "none"
	case minutes < 1:
		return fmt.Sprintf("%.0f s", 60*minutes)
	case hours < 1:
		return fmt.Sprintf("%.0f min", minutes)
	}
	return fmt.Sprintf("%.1f h", hours)
}

// Line is one figure with its name.
type Line struct{ Label, Text string }

// Lines lists the figures in the order in which to show them.
func (f Figures) Lines() []Line {
	wait := func(seconds float64) string {
		if f.Turns == 0 {
			return words.Missing
		}
		return Seconds(seconds)
	}
	return []Line{
		{"Turns", words.Count(f.Turns)},
		{"Turns that waited over 10 s", words.Percent(f.LateTurns, f.Turns)},
		{"Median wait", wait(f.WaitP50)},
		{"Wait of nine turns in ten", wait(f.WaitP90)},
		{"Longest wait", wait(f.LongestWait)},
		{"Prompts read from cache", words.Percent(f.CacheReads, f.PromptTokens)},
		{"Cache reads lost to eviction", words.Percent(f.LostReads, f.CacheReads+f.LostReads)},
		{"Time saturated", Hours(f.SaturatedHours)},
		{"Time overloaded", Hours(f.OverloadedHours)},
		{"Most developers", words.Count(f.PeakDevelopers)},
		{"Most conversations", words.Count(f.PeakConversations)},
		{"Largest working set, in tokens", Tokens(f.PeakWorkingSet)},
	}
}

// GPUCacheText sets the working set against the GPU's cache.
func (l Load) GPUCacheText() string {
	if l.GPUCache == 0 {
		return "The engine does not tell its size"
	}
	return l.against(l.GPUCache)
}

// HostCacheText sets the working set against what the engines keep with their host cache.
func (l Load) HostCacheText() string {
	switch {
	case !l.HasHostCache:
		return "None"
	case l.HostCache == 0 && l.HostBytes > 0:
		return words.Bytes(l.HostBytes) + ", and it has not been full yet"
	case l.HostCache == 0:
		return "On, and it has not been full yet"
	}
	return l.against(l.HostCache)
}

func (l Load) against(size int64) string {
	return fmt.Sprintf("The working set is %s of its %s tokens", words.Percent(l.WorkingSet, size), Tokens(size))
}

// WaitingText says what the waiting turns wait for.
func (l Load) WaitingText() string {
	if l.Waiting == 0 {
		return "No turn waits"
	}
	var parts []string
	for _, known := range reasons {
		if count := l.WaitingFor[known.reason]; count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", known.brief))
		}
	}
	return fmt.Sprintf("%s; the longest for %s", strings.Join(parts, ", "), Seconds(l.LongestWait))
}

// PeriodName is what to call the last so many days.
func PeriodName(days int) string {
	if days == 1 {
		return "24 hours"
	}
	return words.Plural(days, "day")
}
