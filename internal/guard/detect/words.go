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

const (
	// shortestToken is the length of the shortest secret that gitleaks' rules find.
	shortestToken = 10
	// shortestWithoutDigits is the length from which a word of letters alone can pass for a token.
	shortestWithoutDigits = 20
)

// randomWords yields the offsets of the words that could be, or end in, a generated token. Few words of prose or code could.
func randomWords(text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := nextLongWord(text, 0); start >= 0; {
			end := start
			var classes class
			for ; end < len(text) && classOf[text[end]] != 0; end++ {
				classes |= classOf[text[end]]
			}
			word := bytes.TrimRight(text[start:end], ".")
			mayBeRandom := classes&digit != 0 || len(word) >= shortestWithoutDigits && classes&upper != 0
			if mayBeRandom && hasRandomPart(word) && !yield(start, start+len(word)) {
				return
			}
			start = nextLongWord(text, end)
		}
	}
}

// nextLongWord returns the offset of the next word that is as long as shortestToken, or -1.
func nextLongWord(text []byte, from int) int {
	length := 0
	for i, b := range text[from:] {
		length++
		if classOf[b] == 0 {
			length = 0
		}
		if length == shortestToken {
			return from + i + 1 - shortestToken
		}
	}
	return -1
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
