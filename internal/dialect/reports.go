package dialect

import "launchpad/internal/dialect/span"

// maxReport is the size of the largest usage object that is kept.
const maxReport = 2 << 10

// Reports keeps an answer's first and latest usage objects as they were sent.
type Reports struct{ first, latest []byte }

// Note takes a usage object. It ignores any other value.
func (r *Reports) Note(usage span.Value) {
	switch raw := usage.Raw(); {
	case usage.Kind() != span.Object || len(raw) > maxReport:
	case r.first == nil:
		r.first = append(r.first, raw...)
	default:
		r.latest = append(r.latest[:0], raw...)
	}
}

// RawUsage returns them as a JSON array, or "" if there were none.
func (r *Reports) RawUsage() string {
	if r.first == nil {
		return ""
	}
	list := span.AppendRaw(nil, "[", r.first)
	list = span.AppendRaw(list, ",", r.latest)
	return string(append(list, ']'))
}
