package harness

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// Dialect is one of the APIs that clients speak, as much of it as a test needs to ask and to read the answer.
type Dialect struct {
	Name string
	Path string

	// capField and historyField are the names of the request's output cap and of its list of messages.
	capField, historyField string
	// deltaText and wholeText are the gjson paths of the text in an event and in an unstreamed answer.
	deltaText, wholeText string
	// capMark is in an answer that ended at its cap, and stopMark in one that ended before it.
	capMark, stopMark string
}

// These are the dialects.
var (
	Messages = Dialect{
		Name: "messages", Path: "/v1/messages", capField: "max_tokens", historyField: "messages",
		deltaText: "delta.text", wholeText: "content.#.text",
		capMark: `"stop_reason":"max_tokens"`, stopMark: `"stop_reason":"end_turn"`,
	}
	Chat = Dialect{
		Name: "chat", Path: "/v1/chat/completions", capField: "max_tokens", historyField: "messages",
		deltaText: "choices.#.delta.content", wholeText: "choices.#.message.content",
		capMark: `"finish_reason":"length"`, stopMark: `"finish_reason":"stop"`,
	}
	Responses = Dialect{
		Name: "responses", Path: "/v1/responses", capField: "max_output_tokens", historyField: "input",
		deltaText: "delta", wholeText: "output.#.content.#.text|@flatten",
		capMark: `"reason":"max_output_tokens"`, stopMark: `"status":"completed","error":null`,
	}
	Dialects = []Dialect{Messages, Chat, Responses}
)

// Ask is a request in no particular dialect.
type Ask struct {
	Model     string // Model is "coder" by default.
	Prompt    string
	Later     []string // Later has the turns after the prompt, the assistant's first.
	MaxTokens int
	Stream    bool
	Fields    string // Fields has more members of the JSON object, such as `"n":2`.
}

// Body renders a request.
func (d Dialect) Body(ask Ask) string {
	type message struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	}
	history := []message{{"user", ask.Prompt}}
	for i, text := range ask.Later {
		history = append(history, message{[]string{"assistant", "user"}[i%2], text})
	}
	list, _ := json.Marshal(history) // Strings always encode.
	if ask.Model == "" {
		ask.Model = "coder"
	}
	if ask.Fields != "" {
		ask.Fields += ","
	}
	return fmt.Sprintf(`{%s"model":%q,%q:%d,"stream":%t,%q:%s}`, ask.Fields, ask.Model, d.capField, ask.MaxTokens, ask.Stream, d.historyField, list)
}

// Text is the text that an answer delivered, streamed or not, whole or not.
func (d Dialect) Text(answer string) string {
	var text strings.Builder
	add := func(pieces gjson.Result) {
		for _, piece := range pieces.Array() {
			text.WriteString(piece.Str)
		}
	}
	if strings.HasPrefix(strings.TrimSpace(answer), "{") {
		add(gjson.Get(answer, d.wholeText))
		return text.String()
	}
	for line := range strings.Lines(answer) {
		data, isData := strings.CutPrefix(line, "data: ")
		if isData && strings.HasSuffix(data, "\n") {
			add(gjson.Get(data, d.deltaText))
		}
	}
	return text.String()
}

// HitCap reports whether an answer says that it ended at its output cap.
func (d Dialect) HitCap(r Response) bool { return strings.Contains(r.Body, d.capMark) }

// Succeeded reports whether an answer came to a proper end.
func (d Dialect) Succeeded(r Response) bool {
	return r.Status == 200 && (d.HitCap(r) || strings.Contains(r.Body, d.stopMark))
}
