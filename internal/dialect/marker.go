package dialect

import (
	"bytes"

	"launchpad/internal/dialect/span"
)

// MarkerOf returns the cache marker of a message or a part, or nil.
func MarkerOf(v span.Value) *Marker {
	for _, field := range [...]string{"cache_control", "prompt_cache_breakpoint"} {
		if marker := v.Get(field); marker.Kind() == span.Object {
			inHours := bytes.HasSuffix(marker.Get("ttl").Keyword(), []byte("h"))
			return &Marker{Field: field, Raw: marker.Raw(), Long: inHours}
		}
	}
	return nil
}

// MarkLast gives the last part the cache marker of v, which it was read from.
func MarkLast(parts []Part, v span.Value) {
	if len(parts) > 0 {
		parts[len(parts)-1].Marker = MarkerOf(v)
	}
}

// Append appends the marker as the client wrote it, after a comma. A nil one appends nothing.
func (m *Marker) Append(dst []byte) []byte {
	if m == nil {
		return dst
	}
	dst = span.AppendText(dst, ",", span.Text(m.Field))
	return span.AppendRaw(dst, ":", m.Raw)
}
