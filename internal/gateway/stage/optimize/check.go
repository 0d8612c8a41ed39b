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
	checkLength = "length"
	checkModel  = "model"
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
	lost := func(check, what string) *Fault { return &Fault{check, fmt.Sprintf("it loses %.80s", what)} }
	for _, fact := range facts {
		had, has := fact.pattern.FindAllString(original, -1), fact.pattern.FindAllString(rewrite, -1)
		if gone := missing(had, setOf(has...)); gone != "" {
			return lost(fact.check, gone)
		} else if added := missing(has, setOf(had...)); added != "" {
			return &Fault{fact.check, fmt.Sprintf("it makes up %.80s", added)}
		}
	}
	for _, span := range mask(original).held {
		if !strings.HasPrefix(span, "://") && !strings.Contains(rewrite, span) {
			return lost("code", span)
		}
	}
	had, has := wordsOf(original), wordsOf(rewrite)
	kept := setOf(has...)
	for _, w := range had {
		if numberWords[w] && !kept[w] {
			return lost("number", w)
		}
	}
	if gone := missing(namesIn(original), kept); gone != "" {
		return lost("name", gone)
	}
	if negations(has) < negations(had) {
		return lost("negation", "a negation")
	}
	if len(rewrite) >= len(original) {
		return &Fault{checkLength, "it is not shorter"}
	}
	// A model that answers the prompt, or sums it up, uses other words.
	if share(has, had) < 0.7 {
		return &Fault{"wording", "it says things that the prompt does not"}
	} else if share(had, has) < 0.5 {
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

// missing returns the first item that is not in the set, as it is or in lower case.
func missing(items []string, set map[string]bool) string {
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

func negations(words []string) (n int) {
	for i, w := range words {
		if negatives[w] || w == "t" && i > 0 && strings.HasSuffix(words[i-1], "n") {
			n++
		}
	}
	return n
}

// share is how many of the telling words in one text are in another, by their stems, from 0 to 1.
func share(words, other []string) float64 {
	stems := func(words []string) map[string]bool {
		set := map[string]bool{}
		for _, w := range words {
			if !commonWords[w] {
				set[w[:min(len(w), 5)]] = true
			}
		}
		return set
	}
	ours, theirs, found := stems(words), stems(other), 0
	for stem := range ours {
		if theirs[stem] {
			found++
		}
	}
	if len(ours) == 0 {
		return 1
	}
	return float64(found) / float64(len(ours))
}
