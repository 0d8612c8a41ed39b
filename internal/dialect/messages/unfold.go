package messages

import (
	"errors"

	"launchpad/internal/dialect/span"
)

// streamedMembers lists the members that a stream sends in deltas, by their block's type.
var streamedMembers = map[string][]string{
	"text":            {"text"},
	"thinking":        {"thinking", "signature"},
	"tool_use":        {"input"},
	"server_tool_use": {"input"},
	"mcp_tool_use":    {"input"},
}

// Answer reads a whole message as the stream that would have carried it.
func (d *decoder) Answer(message span.Value) error {
	content := message.Get("content")
	if content.Kind() != span.Array {
		return errors.New("the answer is not a message")
	}
	if err := d.readEvents(messageStart(message)); err != nil {
		return err
	}
	index := int64(0)
	for block := range content.Items() {
		if err := d.readEvents(blockEvents(block, index)...); err != nil {
			return err
		}
		index++
	}
	return d.readEvents(messageDelta(message), []byte(`{"type":"message_stop"}`))
}

func (d *decoder) readEvents(events ...[]byte) error {
	for _, event := range events {
		if err := d.Read(event, false); err != nil {
			return err
		}
	}
	return nil
}

func messageStart(message span.Value) []byte {
	var head members
	head.merge(message, "content")
	event := head.appendObject([]byte(`{"type":"message_start","message":`))
	return append(event, '}')
}

func messageDelta(message span.Value) []byte {
	var delta members
	for _, name := range [...]string{"stop_reason", "stop_sequence", "stop_details", "container"} {
		delta.copy(message, name)
	}
	var event members
	event.set("type", []byte(`"message_delta"`))
	event.set("delta", delta.appendObject(nil))
	event.copy(message, "usage")
	event.copy(message, "context_management")
	return event.appendObject(nil)
}

// blockEvents returns the start, the deltas and the stop of one block.
func blockEvents(block span.Value, index int64) [][]byte {
	streamed := streamedMembers[string(block.Get("type").Keyword())]
	start := newBlock(block).members
	for _, name := range streamed {
		if name == "input" {
			start.set(name, []byte("{}"))
		} else {
			start.set(name, []byte(`""`))
		}
	}
	event := append(openBlockEvent("start", index), `,"content_block":`...)
	event = start.appendObject(event)

	events := [][]byte{append(event, '}')}
	for _, name := range streamed {
		events = append(events, blockDelta(index, name, block.Get(name)))
	}
	return append(events, append(openBlockEvent("stop", index), '}'))
}

// blockDelta returns the event that carries all of one member of a block.
func blockDelta(index int64, name string, member span.Value) []byte {
	event := openBlockEvent("delta", index)
	if name == "input" {
		event = span.AppendText(event, `,"delta":{"type":"input_json_delta","partial_json":`, span.EscapeBytes(member.Raw()))
	} else {
		event = span.AppendText(event, `,"delta":{"type":"`+name+`_delta","`+name+`":`, member.Text())
	}
	return append(event, "}}"...)
}

// openBlockEvent returns the data of a content_block event, without its closing brace.
func openBlockEvent(suffix string, index int64) []byte {
	return span.AppendInt(nil, `{"type":"content_block_`+suffix+`","index":`, index)
}
