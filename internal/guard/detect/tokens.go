package detect

import (
	"bytes"
	"maps"
	"slices"
)

const (
	// nameReach is how far before a token its name can start, as in "stripe_api_key": "…".
	nameReach = 64
	// matchReach is how far before a token a rule's match can start, as in a long URL.
	matchReach = 192
	// longestToken bounds the part of a word that is looked at.
	longestToken = 16 << 10
)

// tokens runs gitleaks' rules where a word looks generated. Only the rules whose keywords are near it are run.
func tokens(found []Match, text []byte) []Match {
	var w window
	for start, end := range randomWords(text) {
		set := gitleaks()
		w.moveTo(text, start, min(end, start+longestToken))
		starts := w.findKeywords(set)
		for _, i := range slices.Sorted(maps.Keys(starts)) {
			found = w.run(found, set, set.rules[i], starts[i])
		}
	}
	return found
}

// window is a copy of a word and of the text before it. It ends with the word, so
// that a token is found whatever follows it; the rules allow only a few marks there.
type window struct {
	text, lowered []byte
	// offset is where text starts in the whole, and word is where the word starts in text.
	offset, word int
}

func (w *window) moveTo(whole []byte, start, end int) {
	w.offset = max(0, start-matchReach)
	w.word = start - w.offset
	w.text = append(w.text[:0], whole[w.offset:end]...)
	// In quoted JSON or a string literal, an escape would hide where a word starts.
	for i := range occurrences(w.text, `\`) {
		w.text[i] = ' '
		if i+1 < len(w.text) && bytes.IndexByte([]byte("nrt"), w.text[i+1]) >= 0 {
			w.text[i+1] = ' '
		}
	}
}

// findKeywords returns, for the index of each rule that has a keyword near the word, the offset of the first.
func (w *window) findKeywords(set *ruleSet) (starts map[int]int) {
	from := max(0, w.word-nameReach)
	w.lowered = appendLower(w.lowered[:0], w.text[from:])
	set.keywords.Walk(w.lowered, func(last, length, keyword int64) bool {
		start := from + int(last-length) + 1
		isPrefixElsewhere := length <= 2 && start < w.word // So short a keyword is how a token starts.
		if isPrefixElsewhere {
			return true
		}
		if starts == nil {
			starts = map[int]int{}
		}
		for _, i := range set.rulesOf[keyword] {
			if _, known := starts[i]; !known {
				starts[i] = start
			}
		}
		return true
	})
	return starts
}

// run appends the secrets that a rule finds in the word.
func (w *window) run(found []Match, set *ruleSet, r *rule, keyword int) []Match {
	from := bytes.LastIndexAny(w.text[:keyword], " \t\n") + 1
	text := w.text[from:]
	for _, match := range r.compiled().FindAllSubmatchIndex(text, -1) {
		start, end := r.secretIn(match)
		secret := text[start:end]
		if from+end <= w.word || r.Entropy > 0 && entropy(secret) <= r.Entropy {
			continue
		}
		isGoChecksum := bytes.HasSuffix(text[:start], []byte(" h1:"))
		if slices.Contains(vagueRules, r.ID) && (isGoChecksum || readsAsWords(secret)) {
			continue
		}
		named := text[startOfName(text, match[0]):match[1]]
		allows := func(a allowlist) bool { return a.allows(secret, named) }
		if !allows(set.allowlist) && !slices.ContainsFunc(r.Allowlists, allows) {
			found = append(found, Match{r.ID, w.offset + from + start, w.offset + from + end})
		}
	}
	return found
}

// startOfName goes back from an offset over what namePrefix would have matched.
func startOfName(text []byte, at int) int {
	const longest = 50
	start := at
	for start > max(0, at-longest) && classOf[text[start-1]] != 0 {
		start--
	}
	return start
}
