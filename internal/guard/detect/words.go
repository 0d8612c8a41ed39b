package detect

import (
	"bytes"
	"iter"
)

// class is a set of kinds of byte.
type class uint8

const (
	digit class = 1 << iota
	lower
	upper
	// joiner is the punctuation that tokens have within them.
	joiner

	letter       = lower | upper
	alphanumeric = letter | digit
)

var classOf = func() (classes [256]class) {
	for c, members := range map[class]string{
		digit: "0123456789", lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", joiner: "_-+/=.~",
	} {
		for _, b := range []byte(members) {
			classes[b] = c
		}
	}
	return classes
}()

func count(text []byte, c class) (n int) {
	for _, b := range text {
		if classOf[b]&c != 0 {
			n++
		}
	}
	return n
}

// shortestToken is the length of the shortest secret that gitleaks' rules find.
const shortestToken = 10

// randomWords yields the offsets of the words that could be, or end in, a generated token. Few words of prose or code could.
func randomWords(text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		// A long enough word covers one of these probes, so most bytes are never read.
		for probe := shortestToken - 1; probe < len(text); probe += shortestToken {
			if classOf[text[probe]] == 0 {
				continue
			}
			start := probe
			for start > 0 && classOf[text[start-1]] != 0 {
				start--
			}
			for probe < len(text) && classOf[text[probe]] != 0 {
				probe++
			}
			word := bytes.TrimRight(text[start:probe], ".")
			if len(word) >= shortestToken && hasRandomPart(word) && !yield(start, start+len(word)) {
				return
			}
		}
	}
}

// hasRandomPart judges each side of a NAME=value by itself.
func hasRandomPart(word []byte) bool {
	for part := range bytes.SplitSeq(word, []byte("=")) {
		if len(part) >= shortestToken && looksRandom(part) {
			return true
		}
	}
	return false
}

func looksRandom(word []byte) bool {
	const shortestWithoutDigits = 20
	return count(word, digit) > 0 || len(word) >= shortestWithoutDigits && count(word, upper) >= len(word)/5
}

// occurrences yields each offset at which a text has a marker.
func occurrences(text []byte, marker string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; from += len(marker) {
			i := bytes.Index(text[from:], []byte(marker))
			if i < 0 || !yield(from+i) {
				return
			}
			from += i
		}
	}
}

// appendLower lowers only ASCII, so that offsets stay as they are.
func appendLower(dst, text []byte) []byte {
	dst = append(dst, text...)
	added := dst[len(dst)-len(text):]
	for i, b := range added {
		if classOf[b] == upper {
			added[i] += 'a' - 'A'
		}
	}
	return dst
}
