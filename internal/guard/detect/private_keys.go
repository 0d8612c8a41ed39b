package detect

import (
	"bytes"
	"slices"
)

var (
	keyHeader = compileLater(`^(?:-----BEGIN[ A-Z0-9_-]{0,100}PRIVATE KEY(?: BLOCK)?-----|Private-Lines: \d+)`)
	keyFooter = compileLater(`^-----END[ A-Z0-9_-]{0,100}PRIVATE KEY(?: BLOCK)?-----`)
	// keyLine skips an escaped line break and a diff's plus sign, which are not part of the line.
	keyLine = compileLater(`\\[nrt]|([A-Za-z0-9/][A-Za-z0-9+/]{7,}={0,2})`)
)

const (
	// longestKey is in bytes, with room for line numbers.
	longestKey = 32 << 10
	// fullLine is the least length of any line of a key but the last.
	fullLine = 40
	// widestGap is the most that lies between two lines, or before the first: line numbers, quotes or PEM's headers.
	widestGap = 256
)

// privateKeys finds each line of a key in PEM's or PuTTY's form. An agent shows a model files with
// their line numbers, and often only in part, so neither its header nor its footer can be relied on.
func privateKeys(found []Match, text []byte) []Match {
	for _, marker := range []string{"-----BEGIN", "Private-Lines: "} {
		for start := range occurrences(text, marker) {
			if header := keyHeader().Find(text[start:min(start+widestGap, len(text))]); header != nil {
				found = keyLines(found, text, start+len(header))
			}
		}
	}
	for end := range occurrences(text, "-----END") {
		if keyFooter().Match(text[end:min(end+widestGap, len(text))]) {
			found = keyLines(found, text, startOfKey(text, end))
		}
	}
	return found
}

// startOfKey returns the offset of the first of the full lines that lead up to a footer.
func startOfKey(text []byte, footer int) int {
	const dashes = "-----"
	from := max(0, footer-longestKey)
	if last := bytes.LastIndex(text[from:footer], []byte(dashes)); last >= 0 {
		from += last + len(dashes)
	}
	first := footer
	for _, line := range slices.Backward(keyLine().FindAllSubmatchIndex(text[from:footer], -1)) {
		start, end := line[2], line[3]
		if end-start >= fullLine && first-(from+end) <= widestGap {
			first = from + start
		}
	}
	return first
}

// keyLines finds the lines of the key that starts at an offset.
func keyLines(found []Match, text []byte, offset int) []Match {
	body, _, isEnded := bytes.Cut(text[offset:min(offset+longestKey, len(text))], []byte("-----"))
	lastEnd := 0
	var short *Match
	for _, line := range keyLine().FindAllSubmatchIndex(body, -1) {
		start, end := line[2], line[3]
		switch {
		case start < 0:
		case start-lastEnd > widestGap:
			return found
		case end-start >= fullLine:
			found = append(found, Match{PrivateKey, offset + start, offset + end})
			lastEnd = end
			short = nil
		case lastEnd > 0:
			short = &Match{PrivateKey, offset + start, offset + end}
		}
	}
	if isEnded && short != nil {
		found = append(found, *short)
	}
	return found
}
