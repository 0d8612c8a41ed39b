package dialecttest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
)

// Said is one message of a History.
type Said struct {
	// Role is user, assistant, system or tool.
	Role, Text, Reasoning string
	Image                 bool
	// IDs are those of an assistant's calls to the tool ls, or the one that a result answers.
	IDs []string
}

// History is a conversation that can be written in each dialect.
type History []Said

// RandomHistory returns a history such as clients leave when they trim, interrupt or retry: with
// repeated roles, blank texts, odd ids, and results that are missing, stray or late. It ends with the user's words.
func RandomHistory(random *rand.Rand, length int) (h History) {
	text := func() string {
		if random.IntN(4) == 0 {
			return []string{"", " ", "\n\n"}[random.IntN(3)]
		}
		return fmt.Sprintf("text-%d.", random.Uint32())
	}
	id := func() string {
		return []string{"call_1", "call_2", "functions.ls:0", "Ab3dEf7hI", "toolu_" + strings.Repeat("x", 50)}[random.IntN(5)]
	}
	for range length {
		switch role := []string{"user", "user", "assistant", "calls", "calls", "system", "tool"}[random.IntN(7)]; role {
		case "calls":
			calling := Said{Role: "assistant", Text: text(), Reasoning: strings.Repeat("why", random.IntN(2))}
			var replies History
			for range 1 + random.IntN(3) {
				calling.IDs = append(calling.IDs, id())
				replies = append(replies, Said{Role: "tool", Text: text(), Image: random.IntN(6) == 0, IDs: calling.IDs[len(calling.IDs)-1:]})
			}
			if random.IntN(4) == 0 {
				replies[random.IntN(len(replies))] = Said{Role: "user", Text: text()}
			}
			random.Shuffle(len(replies), func(i, j int) { replies[i], replies[j] = replies[j], replies[i] })
			h = append(append(h, calling), replies...)
		case "tool":
			h = append(h, Said{Role: role, Text: text(), IDs: []string{id()}})
		default:
			h = append(h, Said{Role: role, Text: text(), Image: role == "user" && random.IntN(4) == 0})
		}
	}
	return append(h, Said{Role: "user", Text: "go on"})
}

// Lost returns a text of the history that a request lacks, or "".
func (h History) Lost(sent string) string {
	for _, m := range h {
		if text := strings.TrimSpace(m.Text); !strings.Contains(sent, text) {
			return text
		}
	}
	return ""
}

// Members returns the history and its tool as members of a request in the named dialect.
func (h History) Members(dialect string) string {
	var items []any
	for _, m := range h {
		switch dialect {
		case "messages":
			items = append(items, m.asMessage())
		case "chat":
			items = append(items, m.asChat())
		default:
			items = append(items, m.asItems()...)
		}
	}
	list, _ := json.Marshal(items) // The items are plain data.
	return map[string]string{
		"messages":  `"tools":[{"name":"ls","input_schema":{"type":"object"}}],"messages":`,
		"chat":      `"tools":[{"type":"function","function":{"name":"ls"}}],"messages":`,
		"responses": `"tools":[{"type":"function","name":"ls"}],"input":`,
	}[dialect] + string(list)
}

type fields = map[string]any

const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

// content is a string where it can be, and otherwise a list.
func (m Said) content(textType string, image fields) any {
	if !m.Image {
		return m.Text
	}
	return []any{fields{"type": textType, "text": m.Text}, image}
}

func (m Said) asMessage() fields {
	content := m.content("text", fields{"type": "image", "source": fields{"type": "base64", "media_type": "image/png", "data": pixel}})
	switch {
	case m.Role == "tool":
		return fields{"role": "user", "content": []any{fields{"type": "tool_result", "tool_use_id": m.IDs[0], "content": content}}}
	case m.IDs == nil:
		return fields{"role": m.Role, "content": content}
	}
	blocks := []any{fields{"type": "thinking", "thinking": m.Reasoning, "signature": ""}, fields{"type": "text", "text": m.Text}}
	for _, id := range m.IDs {
		blocks = append(blocks, fields{"type": "tool_use", "id": id, "name": "ls", "input": fields{}})
	}
	return fields{"role": m.Role, "content": blocks}
}

func (m Said) asChat() fields {
	message := fields{"role": m.Role, "content": m.content("text", fields{"type": "image_url", "image_url": fields{"url": "data:image/png;base64," + pixel}})}
	if m.Role == "tool" {
		message["tool_call_id"] = m.IDs[0]
		return message
	}
	var calls []any
	for _, id := range m.IDs {
		calls = append(calls, fields{"id": id, "type": "function", "function": fields{"name": "ls", "arguments": "{}"}})
	}
	message["tool_calls"] = calls
	message["reasoning_content"] = m.Reasoning
	return message
}

func (m Said) asItems() (items []any) {
	content := m.content("input_text", fields{"type": "input_image", "image_url": "data:image/png;base64," + pixel})
	if m.Role == "tool" {
		return []any{fields{"type": "function_call_output", "call_id": m.IDs[0], "output": content}}
	}
	items = append(items, fields{"type": "reasoning", "summary": []any{fields{"text": m.Reasoning}}}, fields{"role": m.Role, "content": content})
	for _, id := range m.IDs {
		items = append(items, fields{"type": "function_call", "call_id": id, "name": "ls", "arguments": "{}"})
	}
	return items
}
