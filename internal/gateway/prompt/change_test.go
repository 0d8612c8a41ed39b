package prompt

import (
	"slices"
	"strings"
	"testing"

	"launchpad/internal/dialect"
)

// agentPrompt has one tool, a system text, and a message of 1,000 bytes for each letter of history.
func agentPrompt(tool, system, history string) *dialect.Request {
	texts := []string{strings.Repeat(system, 500)}
	for _, letter := range history {
		texts = append(texts, strings.Repeat(string(letter), 1000))
	}
	req := saying(texts...)
	req.Messages[0].Role = dialect.System
	req.Tools = []*dialect.Tool{{Name: []byte(tool)}}
	return req
}

func changeFrom(previous, next *dialect.Request) Change {
	prefix, _ := Compare(previous)
	_, turn := Compare(next, Turn{Prompt: 1600, Prefix: prefix})
	return turn.Change
}

func TestAChangeIsFoundInItsPart(t *testing.T) {
	const history = "abcdefghij"
	for name, c := range map[string]struct {
		next      *dialect.Request
		part      Part
		compacted bool
	}{
		"a further message":                 {agentPrompt("read", "s", history+"k"), 0, false},
		"another tool":                      {agentPrompt("edit", "s", history), Tools, false},
		"another system text":               {agentPrompt("read", "t", history), System, false},
		"a summary":                         {agentPrompt("read", "s", "z"), Messages, true},
		"the first message, then a summary": {agentPrompt("read", "s", "ayz"), Messages, true},
		"a rewind":                          {agentPrompt("read", "s", "abcz"), Messages, false},
		"a sub-agent":                       {agentPrompt("read", "t", "z"), System, false},
	} {
		if got := changeFrom(agentPrompt("read", "s", history), c.next); got.Part != c.part || got.Compacted != c.compacted {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAChangedMessageIsInTheRangeThatIsNamed(t *testing.T) {
	for _, length := range []int{1, 5, 16, 100} {
		history := slices.Repeat([]byte("a"), length)
		for i := range history {
			edited := slices.Clone(history)
			edited[i] = 'z'
			got := changeFrom(agentPrompt("read", "s", string(history)), agentPrompt("read", "s", string(edited)+"b"))
			if got.FirstMessage > i+1 || got.LastMessage < i+1 || got.LastMessage-got.FirstMessage > length/marks+1 {
				t.Errorf("message %d of %d: got %+v", i+1, length, got)
			}
		}
	}
}
