package prompt

import (
	"hash/maphash"

	"launchpad/internal/dialect"
)

// Fingerprint identifies what a client asks of a model. It leaves out the output
// cap and whether the answer streams, which clients change when they try a request again.
func Fingerprint(client string, req *dialect.Request) uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	add := func(text []byte) { maphash.WriteComparable(&h, maphash.Bytes(seed, text)) }
	maphash.WriteComparable(&h, [...]string{client, req.Dialect, req.Model, req.ToolChoice, req.Thinking, req.Effort})
	maphash.WriteComparable(&h, [...]int64{req.Choices, req.ThinkingBudget})
	for _, field := range [...][]byte{
		req.Temperature, req.TopP, req.TopK, req.Stop, req.Parallel, req.ForcedTool,
		req.Format.Schema.Raw, req.ChatFields, req.TemplateFields,
	} {
		add(field)
	}
	eachText(req, add)
	return h.Sum64()
}
