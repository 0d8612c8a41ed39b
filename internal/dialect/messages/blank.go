package messages

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// noContent stands for a message or a result with nothing left in it, which Anthropic would refuse.
const noContent = `{"type":"text","text":"` + dialect.NoContent + `"}`

func isBlankText(block span.Value) bool {
	return block.Get("type").Is("text") && block.Get("text").Text().Blank()
}

// isBlank reports whether some content, a string or a list of blocks, has nothing but white space.
func isBlank(content span.Value) bool {
	for block := range content.Items() {
		if block.Set() && !isBlankText(block) {
			return false
		}
	}
	return content.Kind() != span.Object && content.Text().Blank()
}

// hasBlankText reports whether some content is a blank string, or holds a blank text at any depth.
func hasBlankText(content span.Value) bool {
	for block := range content.Items() {
		if isBlankText(block) || block.Get("type").Is("tool_result") && hasBlankText(block.Get("content")) {
			return true
		}
	}
	return content.Kind() == span.String && content.Text().Blank()
}

// appendBlocks appends a list of blocks without its blank texts. A cache marker on such a
// text moves to the block before it. appendBlock appends any other block, or leaves it out.
func appendBlocks(dst []byte, blocks span.Value, appendBlock func(dst []byte, block span.Value) []byte) []byte {
	dst = append(dst, '[')
	takesMarker := false
	for block := range blocks.Items() {
		marker := block.Get("cache_control")
		switch {
		case !block.Set():
		case !isBlankText(block):
			before := len(dst)
			dst = appendBlock(dst, block)
			_, isThinking := signatureOf(block)
			takesMarker = len(dst) > before && !isThinking && !hasMember(block, "cache_control")
		case marker.Set() && takesMarker:
			dst = span.AppendRaw(dst[:len(dst)-1], `,"cache_control":`, marker.Raw())
			dst = append(dst, '}')
			takesMarker = false
		}
	}
	if dst[len(dst)-1] == '[' {
		dst = append(dst, noContent...)
	}
	return append(dst, ']')
}

func hasMember(object span.Value, name string) bool {
	for key := range object.Members() {
		if key.Is(name) {
			return true
		}
	}
	return false
}

func appendAsWritten(dst []byte, block span.Value) []byte {
	return append(span.AppendComma(dst), block.Raw()...)
}

// appendContent appends a string or a list of blocks, in a form that has no blank text and is not empty.
func appendContent(dst []byte, content span.Value, appendBlock func(dst []byte, block span.Value) []byte) []byte {
	if content.Kind() != span.Array && !isBlank(content) {
		return append(dst, content.Raw()...)
	}
	return appendBlocks(dst, content, appendBlock)
}

// appendResult appends a tool's result under a new id. Only an error must have content.
func appendResult(dst []byte, block span.Value, id span.Text) []byte {
	content := block.Get("content")
	isEmptyError := block.Get("is_error").True() && isBlank(content)
	mends := isEmptyError || hasBlankText(content)
	dst = append(dst, '{')
	for key, v := range block.Members() {
		switch {
		case key.Is("tool_use_id"):
			dst = span.AppendText(span.AppendComma(dst), `"tool_use_id":`, id)
		case v.Set() && (!mends || !key.Is("content")):
			dst = append(span.AppendComma(dst), key.Raw()...)
			dst = span.AppendRaw(dst, ":", v.Raw())
		}
	}
	if mends {
		dst = appendContent(append(dst, `,"content":`...), content, appendAsWritten)
	}
	return append(dst, '}')
}
