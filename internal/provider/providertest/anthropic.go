package providertest

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2"
)

func (x *exchange) count() {
	only[anthropic.BetaMessageCountTokensParams](x.body)
	x.checkPrompt()
	x.send(http.StatusOK, object{"input_tokens": x.prompt()})
}

func (x *exchange) messages() {
	x.checkMessagesRequest()
	x.cutTo(x.body.Get("max_tokens"))
	blocks, reason := x.blocks()
	usage := object{
		"input_tokens": x.Fresh, "cache_read_input_tokens": x.Read, "cache_creation_input_tokens": x.Written5m + x.Written1h,
		"cache_creation": object{"ephemeral_5m_input_tokens": x.Written5m, "ephemeral_1h_input_tokens": x.Written1h},
		"output_tokens":  1, "service_tier": "standard",
	}
	if x.Class == "fast" {
		usage["speed"] = x.Class
	} else if x.Class != "" {
		usage["service_tier"] = x.Class
	}
	message := object{
		"id": fmt.Sprintf("msg_%024d", x.serial), "type": "message", "role": "assistant", "model": x.body.Get("model").Str,
		"content": []object{}, "stop_reason": nil, "stop_sequence": nil, "usage": usage,
	}
	streams := x.body.Get("stream").Bool()
	if streams {
		x.event(object{"type": "message_start", "message": message})
		x.event(object{"type": "ping"})
		for i, block := range blocks {
			x.streamBlock(i, block)
		}
	}
	if !x.ends() {
		return
	}
	usage["output_tokens"], usage["output_tokens_details"] = x.Output, object{"thinking_tokens": x.Reasoning}
	if !streams {
		message["content"], message["stop_reason"] = blocks, reason
		x.send(http.StatusOK, message)
		return
	}
	// The last event repeats the counts, without what only the first one tells.
	delete(usage, "cache_creation")
	delete(usage, "service_tier")
	delete(usage, "speed")
	x.event(object{"type": "message_delta", "delta": object{"stop_reason": reason, "stop_sequence": nil}, "usage": usage})
	x.event(object{"type": "message_stop"})
}

func (x *exchange) blocks() (blocks []object, reason string) {
	reason = "end_turn"
	if x.Thinking != "" {
		blocks = append(blocks, object{"type": "thinking", "thinking": x.Thinking, "signature": Sign(x.Thinking)})
	}
	if x.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": x.Text})
	}
	for i, call := range x.Calls {
		id := fmt.Sprintf("toolu_%020d%04d", x.serial, i)
		blocks, reason = append(blocks, object{"type": "tool_use", "id": id, "name": call.Name, "input": json.RawMessage(call.Arguments)}), "tool_use"
	}
	if x.capped {
		reason = "max_tokens"
	}
	return blocks, reason
}

func (x *exchange) streamBlock(index int, block object) {
	start := func(empty object) {
		x.event(object{"type": "content_block_start", "index": index, "content_block": empty})
	}
	deltas := func(kind, field string, pieces ...string) {
		for _, piece := range pieces {
			x.event(object{"type": "content_block_delta", "index": index, "delta": object{"type": kind, field: piece}})
		}
	}
	switch block["type"] {
	case "thinking":
		start(object{"type": "thinking", "thinking": "", "signature": ""})
		deltas("thinking_delta", "thinking", halves(x.Thinking)...)
		deltas("signature_delta", "signature", Sign(x.Thinking))
	case "text":
		start(object{"type": "text", "text": ""})
		deltas("text_delta", "text", halves(x.Text)...)
	default:
		start(object{"type": "tool_use", "id": block["id"], "name": block["name"], "input": object{}})
		deltas("input_json_delta", "partial_json", "")
		if input := fmt.Sprintf("%s", block["input"]); input != "{}" {
			deltas("input_json_delta", "partial_json", halves(input)...)
		}
	}
	x.event(object{"type": "content_block_stop", "index": index})
}
