package providertest

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/openai/openai-go/v3"

	"launchpad/internal/provider"
)

func (x *exchange) chat() {
	x.checkChatRequest()
	x.cutTo(x.body.Get("[max_completion_tokens,max_tokens].0"))
	if x.kind != provider.Compatible { // they keep their reasoning to themselves
		x.Thinking = ""
	}
	finish := "stop"
	if x.capped {
		finish = "length"
	} else if len(x.Calls) > 0 && x.kind != provider.Gemini {
		finish = "tool_calls"
	}
	if x.body.Get("stream").Bool() {
		x.streamChat(finish)
	} else if x.ends() {
		message := object{"role": "assistant", "content": x.Text, "tool_calls": x.chatCalls()}
		if x.Thinking != "" {
			message["reasoning_content"] = x.Thinking
		}
		x.send(http.StatusOK, x.completion("chat.completion", x.chatUsage(), object{"index": 0, "message": message, "finish_reason": finish}))
	}
}

func (x *exchange) streamChat(finish string) {
	const chunk = "chat.completion.chunk"
	delta := func(d object, finish any) {
		x.event(x.completion(chunk, nil, object{"index": 0, "delta": d, "finish_reason": finish}))
	}
	delta(object{"role": "assistant", "content": ""}, nil)
	for _, piece := range halves(x.Thinking) {
		delta(object{"reasoning_content": piece}, nil)
	}
	for _, piece := range halves(x.Text) {
		delta(object{"content": piece}, nil)
	}
	for i, call := range x.chatCalls() {
		if x.kind != provider.Gemini {
			call["index"] = i
		}
		delta(object{"tool_calls": []object{call}}, nil)
	}
	if !x.ends() {
		return
	}
	delta(object{}, finish)
	if x.body.Get("stream_options.include_usage").Bool() {
		x.event(x.completion(chunk, x.chatUsage()))
	}
	fmt.Fprint(x.w, "data: [DONE]\n\n")
}

func (x *exchange) completion(kind string, usage object, choices ...object) object {
	return object{
		"id": fmt.Sprint("chatcmpl-", x.serial), "object": kind, "created": 1, "model": x.body.Get("model").Str,
		"service_tier": cmp.Or(x.Class, "default"), "choices": append([]object{}, choices...), "usage": usage,
	}
}

// chatCalls gives a compatible endpoint the ids of Kimi, which other APIs refuse.
func (x *exchange) chatCalls() (calls []object) {
	for i, c := range x.Calls {
		call := object{"id": fmt.Sprintf("call_%020d%04d", x.serial, i), "type": "function", "function": object{"name": c.Name, "arguments": c.Arguments}}
		if x.kind == provider.Compatible {
			call["id"] = fmt.Sprintf("functions.%s:%d", c.Name, i)
		} else if x.kind == provider.Gemini && i == 0 {
			call["extra_content"] = object{"google": object{"thought_signature": Sign(c.Name)}}
		}
		calls = append(calls, call)
	}
	return calls
}

func (x *exchange) chatUsage() object {
	usage := object{
		"prompt_tokens": x.prompt(), "completion_tokens": x.Output, "total_tokens": x.prompt() + x.Output,
		"prompt_tokens_details": object{"cached_tokens": x.Read, "cache_write_tokens": x.Written5m + x.Written1h},
	}
	if x.kind == provider.Gemini { // which counts reasoning only in the total
		usage["completion_tokens"] = x.Output - x.Reasoning
	} else {
		usage["completion_tokens_details"] = object{"reasoning_tokens": x.Reasoning}
	}
	return usage
}

func (x *exchange) embeddings() {
	only[openai.EmbeddingNewParams](x.body)
	data := []object{}
	for i := range x.body.Get("input").Array() {
		data = append(data, object{"object": "embedding", "index": i, "embedding": []float64{0.25, -0.5}})
	}
	if x.ends() {
		x.send(http.StatusOK, object{
			"object": "list", "data": data, "model": x.body.Get("model").Str, "usage": object{"prompt_tokens": x.prompt(), "total_tokens": x.prompt()},
		})
	}
}
