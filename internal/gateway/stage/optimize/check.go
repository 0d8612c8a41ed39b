package optimize

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Fault is why a passage was not rewritten.
type Fault struct {
	Check  string `json:"check" enum:"code,number,name,url,negation,wording,length,unfinished,model"`
	Detail string `json:"detail" doc:"It may quote the prompt."`
}

// The checks that a rewrite's outcome depends on.
const (
	faultLength = "length"
	faultModel  = "model"
)

// facts are what a rewrite must keep exactly, each with its check.
var facts = [...]struct {
	check   string
	pattern *regexp.Regexp
}{
	{"url", regexp.MustCompile(`(?:\w+://|www\.)\S*[^\s.,;:!?)]|[\w.+-]+@[\w-]+(?:\.[\w-]+)+`)},
	{"code", regexp.MustCompile(`\B--?[a-zA-Z][\w-]*|[\w./~-]*(?:[a-zA-Z]{2}[./]|_|[a-z][A-Z])[\w./-]*\w`)},
	{"number", regexp.MustCompile(`(?:\B[-−])?\p{Sc}?\pN+(?:[.,:/-]\pN+)*(?:%|\pL{1,3}\b)?`)},
}

var word = regexp.MustCompile(`\p{Han}|\p{Hiragana}|\p{Katakana}|\p{Thai}|[\pL\pM\pN]+`)

// Check returns the first way in which a rewrite falls short of its original,
// or nil. That it passes does not prove that it means the same.
func Check(original, rewrite string) *Fault {
	for _, check := range [...]func(original, rewrite string) *Fault{checkFacts, checkQuotes, checkWords, checkShorter, checkSubject} {
		if fault := check(original, rewrite); fault != nil {
			return fault
		}
	}
	return nil
}

func lost(check, what string) *Fault { return &Fault{check, fmt.Sprintf("it loses %.80s", what)} }

func checkFacts(original, rewrite string) *Fault {
	for _, fact := range facts {
		before := fact.pattern.FindAllString(original, -1)
		after := fact.pattern.FindAllString(rewrite, -1)
		if gone := firstMissing(before, setOf(after...)); gone != "" {
			return lost(fact.check, gone)
		}
		if added := firstMissing(after, setOf(before...)); added != "" {
			return &Fault{fact.check, fmt.Sprintf("it makes up %.80s", added)}
		}
	}
	return nil
}

// checkQuotes looks for each protected span. A URL's is left to checkFacts, since it may end in punctuation.
func checkQuotes(original, rewrite string) *Fault {
	for _, span := range mask(original).held {
		if !strings.HasPrefix(span, "://") && !strings.Contains(rewrite, span) {
			return lost("code", span)
		}
	}
	return nil
}

// checkWords looks for the original's number words, names and negations.
func checkWords(original, rewrite string) *Fault {
	before := wordsOf(original)
	after := wordsOf(rewrite)
	kept := setOf(after...)
	for _, w := range before {
		if numberWords[w] && !kept[w] {
			return lost("number", w)
		}
	}
	if gone := firstMissing(namesIn(original), kept); gone != "" {
		return lost("name", gone)
	}
	if countNegations(after) < countNegations(before) {
		return lost("negation", "a negation")
	}
	return nil
}

func checkShorter(original, rewrite string) *Fault {
	if len(rewrite) >= len(original) {
		return &Fault{faultLength, "it is not shorter"}
	}
	return nil
}

// checkSubject catches a model that answers the prompt, or sums it up, since it then uses other words.
func checkSubject(original, rewrite string) *Fault {
	const (
		leastFromOriginal = 0.7
		leastKept         = 0.5
	)
	before := stemsOf(original)
	after := stemsOf(rewrite)
	switch {
	case shareIn(after, before) < leastFromOriginal:
		return &Fault{"wording", "it says things that the prompt does not"}
	case shareIn(before, after) < leastKept:
		return &Fault{"wording", "it leaves out most of the prompt"}
	}
	return nil
}

func wordsOf(text string) []string { return word.FindAllString(strings.ToLower(text), -1) }

func setOf(items ...string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// firstMissing returns the first item that is not in the set, as it is or in lower case.
func firstMissing(items []string, set map[string]bool) string {
	for _, item := range items {
		if !set[item] && !set[strings.ToLower(item)] {
			return item
		}
	}
	return ""
}

// namesIn lists the words with a capital, but for common ones that open a sentence.
func namesIn(text string) (names []string) {
	for _, at := range word.FindAllStringIndex(text, -1) {
		w := text[at[0]:at[1]]
		first, _ := utf8.DecodeRuneInString(w)
		lower := strings.ToLower(w)
		ordinary := commonWords[lower] || strings.HasSuffix(lower, "ally")
		if unicode.IsUpper(first) && w != "I" && (!ordinary || !opensSentence(text[:at[0]])) {
			names = append(names, w)
		}
	}
	return names
}

// countNegations counts words such as "not", and the "t" of "don't".
func countNegations(words []string) (n int) {
	for i, w := range words {
		if negatives[w] || w == "t" && i > 0 && strings.HasSuffix(words[i-1], "n") {
			n++
		}
	}
	return n
}

// stemsOf returns the first letters of each of a text's words that is not a common one.
func stemsOf(text string) map[string]bool {
	const stemLength = 5
	stems := map[string]bool{}
	for _, w := range wordsOf(text) {
		if !commonWords[w] {
			stems[w[:min(len(w), stemLength)]] = true
		}
	}
	return stems
}

// shareIn returns the share of some stems that are among others, from 0 to 1.
func shareIn(stems, others map[string]bool) float64 {
	if len(stems) == 0 {
		return 1
	}
	found := 0
	for stem := range stems {
		if others[stem] {
			found++
		}
	}
	return float64(found) / float64(len(stems))
}
