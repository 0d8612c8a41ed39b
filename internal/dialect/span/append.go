package span

import (
	"slices"
	"strconv"
)

// AppendText appends the JSON fragment before, and then t in quotes.
func AppendText(dst []byte, before string, t Text) []byte {
	dst = append(dst, before...)
	dst = append(dst, '"')
	dst = append(dst, t...)
	return append(dst, '"')
}

// AppendInt appends the JSON fragment before, and then n.
func AppendInt(dst []byte, before string, n int64) []byte {
	dst = append(dst, before...)
	return strconv.AppendInt(dst, n, 10)
}

// AppendBool appends the JSON fragment before, and then b.
func AppendBool(dst []byte, before string, b bool) []byte {
	dst = append(dst, before...)
	return strconv.AppendBool(dst, b)
}

// AppendRaw appends the JSON fragment before and then the JSON value raw, or
// nothing when raw is empty.
func AppendRaw(dst []byte, before string, raw []byte) []byte {
	if len(raw) == 0 {
		return dst
	}
	dst = append(dst, before...)
	return append(dst, raw...)
}

// AppendLine appends JSON without its line breaks, which would end an event.
func AppendLine(dst, raw []byte) []byte {
	dst = slices.Grow(dst, len(raw))
	for _, c := range raw {
		if c != '\n' && c != '\r' {
			dst = append(dst, c)
		}
	}
	return dst
}

// AppendComma appends a comma, unless dst is empty or ends by opening an array or object.
func AppendComma(dst []byte) []byte {
	if len(dst) == 0 {
		return dst
	}
	if last := dst[len(dst)-1]; last == '[' || last == '{' {
		return dst
	}
	return append(dst, ',')
}
