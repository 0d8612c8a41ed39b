package dialect

import (
	"bytes"

	"launchpad/internal/dialect/span"
)

// Record shows what a provider's own tool did in an earlier turn, as JSON text.
func (r *Reading) Record(block span.Value) Part {
	longest := span.EscapedLen(block.Raw())
	if !r.Expand(block, longest) {
		return Part{}
	}
	return Part{Text: appendReadable(make([]byte, 0, longest), block)}
}

// appendReadable appends v, escaped, with only its readable members.
func appendReadable(dst span.Text, v span.Value) span.Text {
	switch v.Kind() {
	case span.Null:
		return append(dst, "null"...)
	case span.Array:
		dst = append(dst, '[')
		for item := range v.Items() {
			dst = appendReadable(span.AppendComma(dst), item)
		}
		return append(dst, ']')
	case span.Object:
		dst = append(dst, '{')
		for key, member := range v.Members() {
			if isReadable(key, member) {
				dst = span.AppendEscaped(span.AppendComma(dst), key.Raw())
				dst = append(dst, ':')
				dst = appendReadable(dst, member)
			}
		}
		return append(dst, '}')
	default:
		return span.AppendEscaped(dst, v.Raw())
	}
}

// isReadable is false for opaque data, and for the cache marker, which moves from turn to turn.
func isReadable(key, member span.Value) bool {
	return !key.Is("cache_control") && !bytes.HasPrefix(key.Keyword(), []byte("encrypted_")) && !member.Get("type").Is("base64")
}
