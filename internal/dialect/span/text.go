package span

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// longestEscape is the most bytes in which JSON can spell one byte.
	longestEscape = len(`\u0000`)
	// longestKeyword is the longest spelling of a type, a role or a member's name that is understood.
	longestKeyword = 256
)

// Text is the inside of a valid JSON string: escaped, without its quotes. Texts
// can be joined, and put between quotes, as they are.
type Text []byte

// Escape returns s as a Text.
func Escape(s string) Text { return EscapeBytes([]byte(strings.ToValidUTF8(s, "\ufffd"))) }

// EscapeBytes returns the UTF-8 text s as a Text, in memory of its own.
func EscapeBytes(s []byte) Text { return AppendEscaped(make([]byte, 0, EscapedLen(s)), s) }

// EscapedLen returns the number of bytes that AppendEscaped would append for s.
func EscapedLen(s []byte) int {
	length := len(s)
	for i := nextSpecial(s, 0); i < len(s); i = nextSpecial(s, i+1) {
		if escapes[s[i]] != 0 {
			length++
		} else {
			length += longestEscape - 1
		}
	}
	return length
}

// AppendEscaped appends the UTF-8 text s as a Text.
func AppendEscaped(dst, s []byte) []byte {
	for {
		i := nextSpecial(s, 0)
		dst = append(dst, s[:i]...)
		if i == len(s) {
			return dst
		}
		if letter := escapes[s[i]]; letter != 0 {
			dst = append(dst, '\\', letter)
		} else {
			dst = append(dst, `\u00`...)
			dst = hex.AppendEncode(dst, s[i:i+1])
		}
		s = s[i+1:]
	}
}

// String returns t decoded.
func (t Text) String() string { return string(t.Decoded()) }

// Decoded returns t decoded, which is t itself when it has no escapes.
func (t Text) Decoded() []byte {
	if bytes.IndexByte(t, '\\') < 0 {
		return t
	}
	return t.AppendDecoded(make([]byte, 0, len(t)))
}

// Keyword is Decoded for a text that is compared with short words, or shown in
// a message. Of a long text it returns only the start, as it was written, which
// costs no memory and equals no such word.
func (t Text) Keyword() []byte {
	if len(t) > longestKeyword {
		return t[:longestKeyword:longestKeyword]
	}
	return t.Decoded()
}

// AppendDecoded appends t decoded.
func (t Text) AppendDecoded(dst []byte) []byte {
	for {
		i := bytes.IndexByte(t, '\\')
		if i < 0 {
			return append(dst, t...)
		}
		dst = append(dst, t[:i]...)
		r, length := leadingEscape(t[i:])
		dst = utf8.AppendRune(dst, r)
		t = t[i+length:]
	}
}

// Blank reports whether t is nothing but white space.
func (t Text) Blank() bool {
	for len(t) > 0 {
		r, length := utf8.DecodeRune(t)
		if r == '\\' {
			r, length = leadingEscape(t)
		}
		if !unicode.IsSpace(r) {
			return false
		}
		t = t[length:]
	}
	return true
}

var (
	// unescaped maps the letter of a short escape to its byte, and escapes is the reverse.
	unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
	escapes   = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}
)

// nextSpecial finds the first quote, backslash or control character from i on,
// eight bytes at a time. It returns len(s) when there is none.
func nextSpecial(s []byte, i int) int {
	const (
		ones  = 0x0101010101010101
		highs = 0x8080808080808080
	)
	for ; i+8 <= len(s); i += 8 {
		word := binary.LittleEndian.Uint64(s[i : i+8])
		// Subtracting sets the high bit of each byte that is too small. Flipping
		// bit 1 first puts the quote right after the control characters.
		quoteOrControl := (word ^ ones*2) - ones*0x21
		backslash := (word ^ ones*'\\') - ones
		found := (quoteOrControl | backslash) &^ word & highs
		if found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(s) && s[i] >= ' ' && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}

// leadingEscape reads the escape of any kind that opens t.
func leadingEscape(t Text) (r rune, length int) {
	if c := unescaped[t[1]]; c != 0 {
		return rune(c), 2
	}
	return decodeEscape(t)
}

// decodeEscape reads the \u escape or surrogate pair that opens s. Its length is 0 when there is none.
func decodeEscape(s []byte) (r rune, length int) {
	r = codeUnit(s)
	if r < 0 {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		pair := utf16.DecodeRune(r, codeUnit(s[longestEscape:]))
		if pair != utf8.RuneError {
			return pair, 2 * longestEscape
		}
	}
	return r, longestEscape
}

// codeUnit returns the UTF-16 code unit of the \u escape that opens s, or -1.
func codeUnit(s []byte) rune {
	if len(s) < longestEscape || s[0] != '\\' || s[1] != 'u' {
		return -1
	}
	var unit [2]byte
	if _, err := hex.Decode(unit[:], s[2:longestEscape]); err != nil {
		return -1
	}
	return rune(binary.BigEndian.Uint16(unit[:]))
}
