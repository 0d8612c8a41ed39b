package optimize

import (
	"slices"
	"strings"
	"unicode"
)

// A phrase is some English words, and fewer that say the same. One that starts
// with a capital counts only at the start of a sentence.
type phrase struct{ long, short string }

// phrases lists phrases by their first letter.
type phrases [26][]phrase

// newPhrases takes each long form followed by its short one.
func newPhrases(pairs ...string) (p phrases) {
	for pair := range slices.Chunk(pairs, 2) {
		letter := alphabetIndex(pair[0][0])
		p[letter] = append(p[letter], phrase{long: pair[0], short: pair[1]})
	}
	return p
}

// fillers count only before a task's verb: one can also please a customer, or wonder if you could swim.
var fillers = newPhrases(
	"Please", "", "Kindly", "", "I would like you to", "", "I would like for you to", "", "I'd like you to", "", "I’d like you to", "",
	"I want you to", "", "I need you to", "", "I was wondering if you could", "", "I would appreciate it if you could", "",
	"It would be great if you could", "", "Go ahead and", "",
	"could you please", "could you", "can you please", "can you", "would you please", "would you",
)

var wordy = newPhrases(
	"It is important to note that", "Note that", "It should be noted that", "Note that", "It is worth noting that", "Note that",
	"In order to", "To", // Within a sentence, things may be put in order.
	"due to the fact that", "because", "owing to the fact that", "because", "in light of the fact that", "because",
	"in spite of the fact that", "although", "despite the fact that", "although", "at the present time", "now",
	"each and every", "every", "first and foremost", "first", "until such time as", "until",
	"in close proximity to", "near", "in the near future", "soon",
	"on a daily basis", "daily", "on a weekly basis", "weekly", "on a monthly basis", "monthly", "on a regular basis", "regularly",
)

func dropFillers(s string) string { return fillers.replace(s, opensTask) }

func shortenPhrases(s string) string { return wordy.replace(s, endsPhrase) }

// replace shortens each phrase of which fits accepts the text that follows.
func (p *phrases) replace(s string, fits func(after string) bool) string {
	out := splicer{text: s}
	for i := 0; i < len(s); i++ {
		opensWord := isLetter(s[i]) && (i == 0 || s[i-1] == ' ' || s[i-1] == '\n')
		if !opensWord {
			continue
		}
		for _, candidate := range p[alphabetIndex(s[i])] {
			if candidate.isAt(s, i) && fits(s[i+len(candidate.long):]) {
				end, short := candidate.replacement(s, i)
				out.replace(i, end, short)
				i = end - 1
				break
			}
		}
	}
	return out.result()
}

// isAt reports whether the phrase is at i, with some text after it. The first letters are known to match but for case.
func (p phrase) isAt(s string, i int) bool {
	end := i + len(p.long)
	if end >= len(s) || s[i+1:end] != p.long[1:] {
		return false
	}
	return !isUpper(p.long[0]) || isUpper(s[i]) && opensSentence(s[:i])
}

// replacement returns the end of what to replace at i, and what takes its place.
func (p phrase) replacement(s string, i int) (end int, short string) {
	end = i + len(p.long)
	switch {
	case p.short == "": // A space and a verb follow, and the verb opens the sentence instead.
		return end + 2, strings.ToUpper(s[end+1 : end+2])
	case isUpper(s[i]):
		return end, strings.ToUpper(p.short[:1]) + p.short[1:]
	}
	return end, p.short
}

// opensTask reports whether after is a space and then one of the taskVerbs.
func opensTask(after string) bool {
	const longestVerb = 24
	if len(after) < 2 || after[0] != ' ' || !isLetter(after[1]) {
		return false
	}
	verb := after[1:min(longestVerb, len(after))]
	if end := strings.IndexFunc(verb, unicode.IsSpace); end >= 0 {
		verb = verb[:end]
	}
	return taskVerbs[strings.TrimRight(verb, ".,:?!")]
}

// endsPhrase reports whether after starts with something other than more of a word or a name.
func endsPhrase(after string) bool {
	if after[0] == '.' {
		return len(after) == 1 || !isWordByte(after[1])
	}
	return strings.IndexByte(" \r\n,;?!", after[0]) >= 0
}

// opensSentence reports whether what follows before starts a sentence, a line or a list's item.
func opensSentence(before string) bool {
	before = strings.TrimSuffix(before, " ")
	return before == "" || strings.IndexByte(".?!\n-*", before[len(before)-1]) >= 0
}
