package dialect

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"strings"

	"launchpad/internal/dialect/span"
)

// HashedName returns a legal name of up to longest bytes for a tool. It keeps the end of name,
// which tells most about the tool, and adds a hash of key to set it apart from others.
func HashedName(name, key string, longest int) span.Text {
	legal := make([]byte, 0, len(name))
	for word := range strings.FieldsFuncSeq(name, IllegalInName) {
		if len(legal) > 0 {
			legal = append(legal, '_')
		}
		legal = append(legal, word...)
	}
	room := longest - len("_12345678")
	tail := legal[max(0, len(legal)-room):]
	return fmt.Appendf(nil, "%s_%08x", tail, crc32.ChecksumIEEE([]byte(key)))
}

// NameRule says which names a provider takes for a tool.
type NameRule struct {
	Longest int
	// LetterFirst says that a name cannot start with a digit or a dash.
	LetterFirst bool
}

func (rule NameRule) allows(name span.Text) bool {
	return len(name) <= rule.Longest && isLegalID(name) && !rule.startsBadly(name)
}

func (rule NameRule) startsBadly(name span.Text) bool {
	return rule.LetterFirst && bytes.ContainsAny(name[:1], "0123456789-")
}

// AllowsAll reports whether the provider takes the name of each tool, and of each call in the history.
func (rule NameRule) AllowsAll(req *Request) bool {
	for _, t := range req.Tools {
		if !rule.allows(t.Name) {
			return false
		}
	}
	for i := range req.Messages {
		for _, c := range req.Messages[i].Calls {
			if !rule.allows(c.Name) {
				return false
			}
		}
	}
	return true
}

// Fit returns the name that the provider is shown, which depends on nothing but the client's.
func (rule NameRule) Fit(name span.Text) span.Text {
	decoded := span.Text(name.Decoded())
	if rule.allows(decoded) {
		return decoded
	}
	hashed := HashedName(string(decoded), string(decoded), rule.Longest)
	if rule.startsBadly(hashed) {
		hashed[0] = '_'
	}
	return hashed
}

// Rename returns a copy of req, as ForProvider does, in which every name is one that the provider takes.
func (rule NameRule) Rename(req *Request) *Request {
	c := req.ForProvider()
	c.Native = false // Its body has the old names.
	for i, original := range c.Tools {
		t := *original
		t.Name = rule.Fit(t.Name)
		c.Tools[i] = &t
	}
	for i := range c.Messages {
		for j := range c.Messages[i].Calls {
			call := &c.Messages[i].Calls[j]
			call.Name = rule.Fit(call.Name)
		}
	}
	if c.ForcedTool != nil {
		c.ForcedTool = rule.Fit(c.ForcedTool)
	}
	return c
}
