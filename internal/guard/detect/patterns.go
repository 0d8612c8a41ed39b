package detect

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"unicode"
)

// Expression returns a detector of a regular expression's matches.
func Expression(kind, source string) (Detector, error) {
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	return func(found []Match, text []byte) []Match {
		for _, match := range compiled.FindAllIndex(text, -1) {
			if match[0] < match[1] {
				found = append(found, Match{kind, match[0], match[1]})
			}
		}
		return found
	}, nil
}

// Phrase returns a detector of some words, in any case and however they are joined:
// "Blue Falcon" also finds blue_falcon and BlueFalcon. It finds them within longer words too.
func Phrase(kind, phrase string) (Detector, error) {
	words := strings.FieldsFunc(phrase, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || r == '_' || r == '-' })
	if len(words) == 0 {
		return nil, errors.New("it has no words")
	}
	firstWord := bytes.ToLower([]byte(words[0]))
	for i, word := range words {
		words[i] = regexp.QuoteMeta(word)
	}
	find, err := Expression(kind, `(?i)`+strings.Join(words, `[\s\p{Zs}_.-]{0,8}`))
	return func(found []Match, text []byte) []Match {
		if !bytes.Contains(bytes.ToLower(text), firstWord) {
			return found
		}
		return find(found, text)
	}, err
}
