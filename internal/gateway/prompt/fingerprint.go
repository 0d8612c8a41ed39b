package prompt

import "launchpad/internal/dialect"

// Fingerprint identifies what a client asks of a model. It leaves out the output
// cap and whether the answer streams, which clients change when they try a request again.
func Fingerprint(client string, req *dialect.Request) uint64 {
	h := newFieldHasher()
	h.addStrings(client, req.Dialect, req.Model, req.ToolChoice, req.Thinking, req.Effort)
	h.addNumber(uint64(req.Choices))
	h.addNumber(uint64(req.ThinkingBudget))
	for _, field := range [...][]byte{
		req.Temperature, req.TopP, req.TopK, req.Stop, req.Parallel, req.ForcedTool,
		req.Format.Schema.Raw, req.ChatFields, req.TemplateFields,
	} {
		h.addBytes(field)
	}
	eachText(req, h.addBytes)
	return h.all.Sum64()
}
