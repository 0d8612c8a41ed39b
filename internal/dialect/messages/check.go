package messages

import (
	"bytes"
	"math"
	"regexp"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// clientTools matches the types of the tools that the client runs, whoever defines them.
var clientTools = regexp.MustCompile(`^(custom$|(bash|text_editor|computer|browser|memory)_)`)

// checkNative looks through a Messages request for what Anthropic bills beyond its tokens.
func (server Server) checkNative(body []byte) dialect.Fit {
	doc := span.Borrow()
	defer doc.Return()
	root, _ := doc.Parse(body) // The request was read from it.

	fit := dialect.Fit{Class: dialect.ClassOf(root.Get("speed"))}
	for tool := range root.Get("tools").Items() {
		checkTool(tool, &fit)
	}
	for _, name := range [...]string{ThreadField, "mcp_servers", "container", "fallbacks", "compaction"} {
		v := root.Get(name)
		if emptyList := v.Kind() == span.Array && v.Empty(); v.Set() && !emptyList {
			fit.Unbind(name)
		}
	}
	for edit := range root.Get("context_management").Get("edits").Items() {
		if kind := edit.Get("type").Keyword(); bytes.HasPrefix(kind, []byte("compact")) {
			fit.Unbind("the context_management edit " + string(kind))
		}
	}
	for m := range root.Get("messages").Items() {
		checkBlocks(m.Get("content"), &fit)
		if hasBlankText(m.Get("content")) {
			fit.Repairs.Add(repair.BlankText)
		}
	}
	if root.Get("thinking").Get("type").Is("enabled") && server.lacksThinking(root.Get("messages")) {
		fit.Notice("thinking dropped until this turn ends: another model began it")
	}
	return fit
}

func checkTool(tool span.Value, fit *dialect.Fit) {
	if maxUses, isBounded := tool.Get("max_uses").Count(); isBounded && isWebSearch(tool) {
		fit.Searches = min(fit.Searches+maxUses, math.MaxInt32)
		return
	}
	kind := tool.Get("type")
	if kind.Set() && fit.Unbounded == "" && !clientTools.Match(kind.Keyword()) {
		fit.Unbind("the server tool " + string(tool.Get("name").Or(kind).Keyword()))
	}
}

func checkBlocks(content span.Value, fit *dialect.Fit) {
	for block := range content.Items() {
		source := block.Get("source")
		switch {
		case block.Get("type").Is("image"):
		case source.Get("type").Is("url"), source.Get("type").Is("file"), block.Get("file_id").Set():
			fit.Unbind("a document by URL or file id")
		case source.Get("media_type").Is("application/pdf"):
			fit.PDF = true
		}
		checkTool(block.Get("tool").Get("definition"), fit)
		checkBlocks(block.Get("content"), fit)
	}
}
