package dialecttest

import "fmt"

const chunkStart = `data: {"id":"chatcmpl-0123456789abcdef0123456789abcdef","object":"chat.completion.chunk","created":1800000000,"model":"engine","choices":[`

// Chunk returns one event of an engine's stream, in vLLM's form. Its arguments are JSON.
func Chunk(delta, finishReason string) []byte {
	return fmt.Appendf(nil, chunkStart+`{"index":0,"delta":%s,"logprobs":null,"finish_reason":%s}]}`+"\n\n", delta, finishReason)
}

// Ending returns a stream's usage chunk and its [DONE].
func Ending(prompt, cached, output int) []byte {
	return fmt.Appendf(nil, chunkStart+`],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":%d}}}`+"\n\ndata: [DONE]\n\n", prompt, output, prompt+output, cached)
}

// Answer returns a whole stream, event by event: that many one-word chunks, the
// finish, and usage for a prompt of 10,000 tokens of which 9,600 were cached.
func Answer(chunks int) [][]byte {
	events := [][]byte{Chunk(`{"role":"assistant","content":""}`, "null")}
	for i := range chunks {
		events = append(events, Chunk(`{"content":" `+words[i%len(words)]+`"}`, "null"))
	}
	return append(events, Chunk("{}", `"stop"`), Ending(10000, 9600, chunks))
}
