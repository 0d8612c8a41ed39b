package chattemplate

import (
	"regexp"
	"slices"
)

// NoEffort is the level that turns thinking off.
const NoEffort = "none"

var (
	// Levels are those that a client may ask for, from the least to the most.
	Levels = []string{NoEffort, "minimal", "low", "medium", "high", "xhigh", "max"}
	// UsualLevels are for a template that writes any level into the prompt, and so does not tell which the model knows.
	UsualLevels = []string{"low", "medium", "high"}
)

var (
	effortVariable = regexp.MustCompile(`\{[%{][^{}]*\breasoning_effort\b`)
	// effortTag matches the Jinja tags that speak of effort.
	effortTag  = regexp.MustCompile(`(?is)\{%(?:[^%]|%[^}])*?effort.*?%\}`)
	quotedWord = regexp.MustCompile(`['"]([a-z]+)['"]`)
)

// EffortLevels returns the values of reasoning_effort that the template tells apart. It returns none if it does not read that variable.
func (t Template) EffortLevels() []string {
	if !effortVariable.MatchString(string(t)) {
		return nil
	}
	named := map[string]bool{}
	for _, tag := range effortTag.FindAllString(string(t), -1) {
		for _, word := range quotedWord.FindAllStringSubmatch(tag, -1) {
			named[word[1]] = true
		}
	}
	levels := slices.DeleteFunc(slices.Clone(Levels), func(level string) bool { return !named[level] })
	if len(levels) < 2 { // It names at most its default.
		return UsualLevels
	}
	return levels
}

// NearestEfforts maps each level that a client may ask for to the nearest that a
// model has. Of two that are as near, it takes the higher. A client that wants
// some thinking never gets none. It returns nil if the model has no levels.
func NearestEfforts(has []string) map[string]string {
	if len(has) == 0 {
		return nil
	}
	efforts := map[string]string{}
	for i, wanted := range Levels {
		nearest := len(Levels)
		for j, level := range Levels {
			usable := slices.Contains(has, level) && (level != NoEffort || wanted == NoEffort)
			if distance := max(i-j, j-i); usable && distance <= nearest {
				nearest = distance
				efforts[wanted] = level
			}
		}
	}
	return efforts
}
