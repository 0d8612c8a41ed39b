package span

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Text is the inside of a valid JSON string: escaped, without its quotes. Texts
// can be joined, and put between quotes, as they are.
type Text []byte

// Escape returns s as a Text.
func Escape(s string) Text {
	return AppendEscaped(make([]byte, 0, len(s)), []byte(strings.ToValidUTF8(s, "\ufffd")))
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

// AppendDecoded appends t decoded.
func (t Text) AppendDecoded(dst []byte) []byte {
	for {
		i := bytes.IndexByte(t, '\\')
		if i < 0 {
			return append(dst, t...)
		}
		dst = append(dst, t[:i]...)
		if c := unescaped[t[i+1]]; c != 0 {
			dst, t = append(dst, c), t[i+2:]
		} else {
			r, n := decodeEscape(t[i:])
			dst, t = utf8.AppendRune(dst, r), t[i+n:]
		}
	}
}

// PlainText returns the Text that opens s, up to a quote or to anything that only Parse can judge.
func PlainText(s []byte) Text {
	i := nextSpecial(s, 0)
	for at(s, i) == '\\' && unescaped[at(s, i+1)] != 0 {
		i = nextSpecial(s, i+2)
	}
	if !utf8.Valid(s[:i]) {
		return nil
	}
	return s[:i:i]
}

// AppendEscaped appends the UTF-8 text s as a Text.
func AppendEscaped(dst, s []byte) []byte {
	for {
		i := nextSpecial(s, 0)
		if dst = append(dst, s[:i]...); i == len(s) {
			return dst
		}
		if c := escapes[s[i]]; c != 0 {
			dst = append(dst, '\\', c)
		} else {
			dst = hex.AppendEncode(append(dst, `\u00`...), s[i:i+1])
		}
		s = s[i+1:]
	}
}

// AppendText appends the JSON fragment before, and then t in quotes.
func AppendText(dst []byte, before string, t Text) []byte {
	return append(append(append(append(dst, before...), '"'), t...), '"')
}

// AppendInt appends the JSON fragment before, and then n.
func AppendInt(dst []byte, before string, n int64) []byte {
	return strconv.AppendInt(append(dst, before...), n, 10)
}

// AppendRaw appends the JSON fragment before and then the JSON value raw, or
// nothing when raw is empty.
func AppendRaw(dst []byte, before string, raw []byte) []byte {
	if len(raw) == 0 {
		return dst
	}
	return append(append(dst, before...), raw...)
}

// AppendLine appends JSON without its line breaks, which would end an event.
func AppendLine(dst, raw []byte) []byte {
	for _, c := range raw {
		if c != '\n' && c != '\r' {
			dst = append(dst, c)
		}
	}
	return dst
}

// AppendComma appends a comma, unless dst ends by opening an array or object.
func AppendComma(dst []byte) []byte {
	if n := len(dst); n == 0 || dst[n-1] == '[' || dst[n-1] == '{' {
		return dst
	}
	return append(dst, ',')
}

var (
	unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
	escapes   = [256]byte{'"': '"', '\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}
)

// nextSpecial finds the first quote, backslash or control character from i on,
// eight bytes at a time. It returns len(s) when there is none.
func nextSpecial(s []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(s); i += 8 {
		w := binary.LittleEndian.Uint64(s[i : i+8])
		// Flipping bit 1 puts the quote right after the control characters.
		if m := (((w ^ ones*2) - ones*0x21) | ((w ^ ones*'\\') - ones)) &^ w & highs; m != 0 {
			return i + bits.TrailingZeros64(m)/8
		}
	}
	for i < len(s) && s[i] >= ' ' && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}

// decodeEscape reads the \u escape or surrogate pair that opens s. Its length is 0 when there is none.
func decodeEscape(s []byte) (r rune, length int) {
	if r = codeUnit(s); r < 0 {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		if pair := utf16.DecodeRune(r, codeUnit(s[6:])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

func codeUnit(s []byte) rune {
	var unit [2]byte
	if len(s) < 6 || s[0] != '\\' || s[1] != 'u' {
		return -1
	}
	if _, err := hex.Decode(unit[:], s[2:6]); err != nil {
		return -1
	}
	return rune(unit[0])<<8 | rune(unit[1])
}
