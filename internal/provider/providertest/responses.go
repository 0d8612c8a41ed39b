package providertest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/openai/openai-go/v3/responses"
)

// sealedReasoning is the encrypted_content of every reasoning item.
var sealedReasoning = Sign("reasoning")

func (x *exchange) checkResponsesRequest() {
	only[responses.ResponseNewParams](x.body, "stream")
	limit := x.body.Get("max_output_tokens")
	need(!limit.Exists() || limit.Int() >= 16, "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16")
	x.checkSampling(x.body.Get("reasoning.effort").Str)
	for _, tool := range x.body.Get("tools").Array() {
		only[responses.FunctionToolParam](tool)
		x.checkTool(tool.Get("name").Str, tool.Get("parameters"), tool.Get("strict").Bool())
	}
	var open []string
	for _, item := range x.body.Get("input").Array() {
		switch id := item.Get("call_id").Str; item.Get("type").Str {
		case "function_call":
			only[responses.ResponseFunctionToolCallParam](item)
			need(len(id) <= 64 && !slices.Contains(open, id), "call_id: too long, or a duplicate")
			open = append(open, id)
		case "function_call_output":
			i := slices.Index(open, id)
			need(i >= 0, "No tool call found for function call output with call_id %s", id)
			open = slices.Delete(open, i, i+1)
		case "reasoning":
			need(item.Get("summary").IsArray() && item.Get("encrypted_content").Str == sealedReasoning, "The encrypted content could not be verified")
		default:
			only[responses.EasyInputMessageParam](item)
			for _, kind := range item.Get("content.#.type").Array() {
				need((kind.Str == "output_text") == (item.Get("role").Str == "assistant"), "Invalid value: '%s'", kind.Str)
			}
		}
	}
	need(len(open) == 0, "No tool output found for function call %v", open)
}

func (x *exchange) responses() {
	x.checkResponsesRequest()
	x.cutTo(x.body.Get("max_output_tokens"))
	items := x.items()
	streams := x.body.Get("stream").Bool()
	response := object{"id": fmt.Sprint("resp_", x.serial), "object": "response", "status": "in_progress", "service_tier": "auto", "output": []object{}}
	if streams {
		x.event(object{"type": "response.created", "response": response})
		for i, item := range items {
			x.streamItem(i, item)
		}
	}
	if !x.ends() {
		return
	}
	status := "completed"
	if x.capped {
		status, response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	maps.Copy(response, object{"status": status, "output": items, "service_tier": cmp.Or(x.Class, "default"), "usage": object{
		"input_tokens": x.prompt(), "input_tokens_details": object{"cached_tokens": x.Read, "cache_write_tokens": x.Written5m + x.Written1h},
		"output_tokens": x.Output, "output_tokens_details": object{"reasoning_tokens": x.Reasoning}, "total_tokens": x.prompt() + x.Output,
	}})
	if streams {
		x.event(object{"type": "response." + status, "response": response})
	} else {
		x.send(http.StatusOK, response)
	}
}

func (x *exchange) items() (items []object) {
	if x.Thinking != "" {
		summary := []object{{"type": "summary_text", "text": x.Thinking}}
		items = append(items, object{"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": sealedReasoning})
	}
	if x.Text != "" {
		content := []object{{"type": "output_text", "text": x.Text}}
		items = append(items, object{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content})
	}
	for i, c := range x.Calls {
		id := fmt.Sprintf("call_%020d%04d", x.serial, i)
		items = append(items, object{"type": "function_call", "id": "fc" + id, "call_id": id, "name": c.Name, "arguments": c.Arguments, "status": "completed"})
	}
	return items
}

func (x *exchange) streamItem(index int, item object) {
	empty := maps.Clone(item)
	name := "response.function_call_arguments.delta"
	text := fmt.Sprint(item["arguments"])
	switch item["type"] {
	case "reasoning":
		empty["summary"], empty["encrypted_content"], name, text = []object{}, nil, "response.reasoning_summary_text.delta", x.Thinking
	case "message":
		empty["content"], name, text = []object{}, "response.output_text.delta", x.Text
	default:
		empty["arguments"] = ""
	}
	x.event(object{"type": "response.output_item.added", "output_index": index, "item": empty})
	for _, piece := range halves(text) {
		x.event(object{"type": name, "output_index": index, "item_id": item["id"], "delta": piece})
	}
	x.event(object{"type": "response.output_item.done", "output_index": index, "item": item})
}
