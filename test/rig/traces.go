package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"launchpad/internal/ops/capacity/workload"
)

// Traces that open longer began in mid-conversation, and longer prompts do not fit the simulated model.
const (
	longestOpening = 60_000
	longestPrompt  = 250_000
)

// ReadTraces reads the conversations in a folder. A .json file is one of the Claude Code traces
// that WEKA published in callanjfox/kv-cache-tester. A .jsonl file has a condensed trace on each line.
func ReadTraces(folder string) ([]workload.Conversation, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	readers := map[string]func(*json.Decoder) (workload.Conversation, error){".json": readPublished, ".jsonl": readCondensed}
	var all []workload.Conversation
	for _, entry := range entries {
		if read := readers[filepath.Ext(entry.Name())]; read != nil {
			conversations, err := readFile(filepath.Join(folder, entry.Name()), read)
			if err != nil {
				return nil, fmt.Errorf("read %s: %w", entry.Name(), err)
			}
			all = append(all, conversations...)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no trace that can be replayed", folder)
	}
	return all, nil
}

func readFile(path string, read func(*json.Decoder) (workload.Conversation, error)) ([]workload.Conversation, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var conversations []workload.Conversation
	for decoder := json.NewDecoder(file); decoder.More(); {
		conversation, err := read(decoder)
		if err != nil {
			return nil, err
		}
		if len(conversation) > 0 {
			conversations = append(conversations, conversation)
		}
	}
	return conversations, nil
}

// readCondensed reads turns of the form [prompt, output, pause, parent turn, tokens shared with it, ended in a tool call].
func readCondensed(decoder *json.Decoder) (workload.Conversation, error) {
	var trace struct{ Turns [][6]float64 }
	err := decoder.Decode(&trace)
	var conversation workload.Conversation
	for _, t := range trace.Turns {
		conversation = append(conversation, workload.Turn{
			Prompt: int(t[0]), Output: int(t[1]), Pause: t[2], Parent: int(t[3]), Reused: int(t[4]), CallsTool: t[5] == 1,
		})
	}
	return conversation, err
}

// readPublished returns nil for a trace that has sub-agents, or that is too long.
func readPublished(decoder *json.Decoder) (workload.Conversation, error) {
	var trace struct {
		BlockSize int `json:"block_size"`
		Requests  []struct {
			Type, Stop string
			In, Out    int
			Blocks     []int   `json:"hash_ids"`
			Pause      float64 `json:"think_time"`
		}
	}
	if err := decoder.Decode(&trace); err != nil {
		return nil, err
	}
	var conversation workload.Conversation
	for i, request := range trace.Requests {
		if request.Type == "subagent" || request.In >= longestPrompt || i == 0 && request.In >= longestOpening {
			return nil, nil
		}
		turn := workload.Turn{Prompt: request.In, Output: max(request.Out, 1), Pause: request.Pause, Parent: -1, CallsTool: request.Stop == "tool_use"}
		for j, earlier := range trace.Requests[:i] {
			if shared := trace.BlockSize * commonPrefix(earlier.Blocks, request.Blocks); shared > 0 && shared >= turn.Reused {
				turn.Parent = j
				turn.Reused = shared
			}
		}
		conversation = append(conversation, turn)
	}
	return conversation, nil
}

func commonPrefix(a, b []int) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
