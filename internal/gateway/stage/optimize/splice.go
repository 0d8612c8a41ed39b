package optimize

import "strings"

// A splicer replaces stretches of a text, from left to right. It copies nothing unless something is replaced.
type splicer struct {
	text string
	// copied is the end of the last stretch that was replaced.
	copied int
	out    strings.Builder
}

// replace puts with in the place of text[start:end], which must not be empty.
func (s *splicer) replace(start, end int, with string) {
	if s.copied == 0 {
		s.out.Grow(len(s.text))
	}
	s.out.WriteString(s.text[s.copied:start])
	s.out.WriteString(with)
	s.copied = end
}

func (s *splicer) result() string {
	if s.copied == 0 {
		return s.text
	}
	s.out.WriteString(s.text[s.copied:])
	return s.out.String()
}
