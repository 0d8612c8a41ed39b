package prompt

// After a handover the engines keep their caches, so the next daemon is told of the conversations, as JSON.

import "encoding/json"

// Remembered is a conversation with its key.
type Remembered struct {
	Key          uint64
	Conversation Conversation
}

// All lists the conversations, the least recently used first.
func (c *Conversations) All() []Remembered {
	var all []Remembered
	for _, key := range c.Keys() {
		if conversation, ok := c.Peek(key); ok {
			all = append(all, Remembered{key, conversation})
		}
	}
	return all
}

// encodedPrefix is a Prefix's fields. The ends of the parts are each an offset and a hash.
type encodedPrefix struct {
	Length        int
	Hashes        [marks]uint64
	Tools, System [2]uint64
}

// MarshalJSON implements json.Marshaler.
func (p Prefix) MarshalJSON() ([]byte, error) {
	encode := func(part partEnd) [2]uint64 { return [2]uint64{uint64(part.end), part.hash} }
	return json.Marshal(encodedPrefix{p.length, p.hashes, encode(p.tools), encode(p.system)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Prefix) UnmarshalJSON(data []byte) error {
	decode := func(part [2]uint64) partEnd { return partEnd{end: int(part[0]), hash: part[1]} }
	var encoded encodedPrefix
	err := json.Unmarshal(data, &encoded)
	*p = Prefix{length: encoded.Length, hashes: encoded.Hashes, tools: decode(encoded.Tools), system: decode(encoded.System)}
	return err
}
