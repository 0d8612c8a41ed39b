package span

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Joiner puts together the characters that a stream splits between two of its documents,
// as halves of a surrogate pair or as bytes of UTF-8. The zero Joiner is ready.
type Joiner struct {
	// held is the start of a character, by the path of the string that it ended.
	held map[string]string
	// Joined is true once a string has gone on from such a start.
	Joined bool
}

// streamedMembers are the strings that the dialects send in pieces.
var streamedMembers = []string{"content", "reasoning", "reasoning_content", "refusal", "arguments", "text", "thinking", "partial_json", "delta"}

// Limits on a Joiner's work. Past them, a split character reads as U+FFFD.
const (
	maxHeld       = 256
	maxJoinedSize = 64 << 10
	maxJoinDepth  = 8
)

// Parse is Doc.ParseWithout for a stream's next document. It does more only if a character is damaged or awaited.
func (j *Joiner) Parse(d *Doc, src []byte, bulkName string) (Value, error) {
	root, err := d.ParseWithout(src, bulkName)
	if err != nil || !d.ownsSource && len(j.held) == 0 || len(src) > maxJoinedSize {
		return root, err
	}
	edit := rejoining{Joiner: j, src: src}
	edit.visit(gjson.ParseBytes(src), "", 0)
	return d.ParseWithout(append(edit.out, src[edit.copied:]...), bulkName)
}

// Holds reports whether the string at a path, such as ".choices.0.delta.content", has ended in half a character.
func (j *Joiner) Holds(path string) bool { return j.held[path] != "" }

// rejoining copies one document, with the strings that a Joiner changes.
type rejoining struct {
	*Joiner
	src, out []byte
	copied   int
}

func (r *rejoining) visit(container gjson.Result, path string, depth int) {
	if depth > maxJoinDepth {
		return
	}
	container.ForEach(func(key, v gjson.Result) bool {
		step := key.Str
		if container.IsArray() { // An item goes by its index, and not by its place in this document.
			step = strconv.FormatInt(v.Get("index").Int(), 10)
		}
		if v.Type == gjson.JSON {
			r.visit(v, path+"."+step, depth+1)
		} else if v.Type == gjson.String && slices.Contains(streamedMembers, step) {
			r.rejoin(v, path+"."+step)
		}
		return true
	})
}

func (r *rejoining) rejoin(v gjson.Result, path string) {
	written := v.Raw[1 : len(v.Raw)-1]
	if written == "" || v.Index < r.copied {
		return
	}
	text := r.held[path] + written
	r.Joined = r.Joined || len(text) > len(written)
	delete(r.held, path)
	if end := wholeCharacters(text); end < len(text) && len(r.held) < maxHeld {
		if r.held == nil {
			r.held = map[string]string{}
		}
		r.held[path] = strings.Clone(text[end:]) // The copy keeps the document out of memory.
		text = text[:end]
	}
	r.out = append(r.out, r.src[r.copied:v.Index+1]...)
	r.out = append(r.out, text...)
	r.copied = v.Index + 1 + len(written)
}

// highSurrogate matches the escape of one at the end of a string, after any escaped backslashes.
var highSurrogate = regexp.MustCompile(`(^|[^\\])(\\\\)*\\u[dD][89abAB][0-9a-fA-F]{2}$`)

// wholeCharacters returns the length of a string's inside without the unfinished character at its end.
func wholeCharacters(text string) int {
	if highSurrogate.MatchString(text) {
		return len(text) - longestEscape
	}
	for start := len(text) - 1; start >= max(0, len(text)-utf8.UTFMax+1); start-- {
		if utf8.RuneStart(text[start]) && !utf8.FullRuneInString(text[start:]) {
			return start
		}
	}
	return len(text)
}
