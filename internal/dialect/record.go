package dialect

import (
	"bytes"

	"launchpad/internal/dialect/span"
)

// Record shows what a provider's own tool did in an earlier turn, as JSON text.
func Record(block span.Value) Part {
	return Part{Text: span.AppendEscaped(nil, appendReadable(nil, block))}
}

// appendReadable appends v without its opaque members, and without the cache
// marker, which moves from turn to turn.
func appendReadable(dst []byte, v span.Value) []byte {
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
			if !key.Is("cache_control") && !bytes.HasPrefix(key.Word(), []byte("encrypted_")) && !member.Get("type").Is("base64") {
				dst = appendReadable(append(append(span.AppendComma(dst), key.Raw()...), ':'), member)
			}
		}
		return append(dst, '}')
	default:
		return append(dst, v.Raw()...)
	}
}
