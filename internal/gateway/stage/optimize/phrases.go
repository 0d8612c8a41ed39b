package optimize

import "strings"

// phrases maps English phrases, in lower case, to shorter ones that say the same.
// One with a capital counts only at the start of a sentence.
type phrases [26][][2]string

func newPhrases(pairs ...string) (p phrases) {
	for i := 0; i < len(pairs); i += 2 {
		letter := pairs[i][0] | 0x20 - 'a'
		p[letter] = append(p[letter], [2]string{pairs[i], pairs[i+1]})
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
	"In order to", "To", // elsewhere, things may be put in order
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
	var out strings.Builder
	copied := 0
	for i := 0; i < len(s); i++ {
		letter := s[i] | 0x20 - 'a'
		if letter >= 26 || i > 0 && s[i-1] != ' ' && s[i-1] != '\n' {
			continue
		}
		for _, pair := range p[letter] {
			if end, short := match(s, i, pair[0], pair[1], fits); end > i {
				out.WriteString(s[copied:i])
				out.WriteString(short)
				copied, i = end, end-1
				break
			}
		}
	}
	if copied == 0 {
		return s
	}
	return out.String() + s[copied:]
}

// match returns the end of what to replace at i, and its replacement.
func match(s string, i int, long, short string, fits func(string) bool) (end int, replacement string) {
	end = i + len(long)
	if end >= len(s) || s[i+1:end] != long[1:] || isUpper(long[0]) && (s[i] != long[0] || !opensSentence(s[:i])) || !fits(s[end:]) {
		return i, ""
	}
	if short == "" { // a verb follows, and opens the sentence instead
		return end + 2, strings.ToUpper(s[end+1 : end+2])
	}
	if isUpper(s[i]) {
		return end, strings.ToUpper(short[:1]) + short[1:]
	}
	return end, short
}

func opensTask(after string) bool {
	words := strings.Fields(after[:min(24, len(after))])
	return after[0] == ' ' && len(words) > 0 && isLetter(after[1]) && taskVerbs[strings.TrimRight(words[0], ".,:?!")]
}

func endsPhrase(after string) bool {
	return strings.IndexByte(" \r\n,;?!", after[0]) >= 0 || after[0] == '.' && (len(after) == 1 || !isWordByte(after[1]))
}

func isUpper(c byte) bool { return c-'A' < 26 }

// opensSentence reports whether what follows before starts a sentence, a line or a list's item.
func opensSentence(before string) bool {
	before = strings.TrimSuffix(before, " ")
	return before == "" || strings.IndexByte(".?!\n-*", before[len(before)-1]) >= 0
}
