package engine

import (
	"context"
	"fmt"
	"regexp"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
	chatdialect "launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/messages"
)

// agentTurn has the shape of Claude Code's requests: system blocks, a system message
// after the user's, a tool, thinking and an effort. Its blank takes further messages.
const agentTurn = `{"model":"smoke-test","max_tokens":1024,
"system":[{"type":"text","text":"You are a coding agent."},{"type":"text","text":"Use your tools."}],
"tools":[{"name":"read_file","description":"Read a file",
 "input_schema":{"type":"object","properties":{"path":{"type":"string"}},"required":["path"],"additionalProperties":false}}],
"thinking":{"type":"adaptive"},"output_config":{"effort":"medium"},
"messages":[
 {"role":"user","content":[{"type":"text","text":"Be brief."},{"type":"text","text":"Call read_file to read notes.txt."}]},
 {"role":"system","content":[{"type":"text","text":"The working directory is /project."}]}%s]}`

// agentHistory makes agentTurn the next request of a tool loop.
const agentHistory = `,
 {"role":"assistant","content":[{"type":"thinking","thinking":"I need the file.","signature":""},
  {"type":"tool_use","id":"toolu_01A09q90qw90lq917835lq9","name":"read_file","input":{"path":"notes.txt"}}]},
 {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_01A09q90qw90lq917835lq9","content":"Buy milk."}]}`

// callAsText matches a call of the tool in any syntax, and not a sentence about it.
var callAsText = regexp.MustCompile(`(?s)read_file.{0,80}\bpath['"]?\s*(\w+=|[:=<>]).{0,60}notes\.txt`)

// checkTools sends the first two requests of an agent's tool loop. It fails only
// a model that calls the tool and is not understood, since an agent stops at that.
func (t smokeTest) checkTools(ctx context.Context) finding {
	if t.lease.replica.currentSettings().SkipToolCheck {
		return finding{VerdictSkipped, "skip_tool_check is set"}
	}
	answer, err := t.askAsAgent(ctx, "", 1024)
	if err != nil {
		return finding{VerdictWarning, "a request like an agent's failed: " + err.Error()}
	}
	message := answer.Get("choices.0.message")
	call := message.Get("tool_calls.0.function")
	arguments := call.Get("arguments").String()
	parsed := call.Get("name").Str == "read_file" && gjson.Valid(arguments) && gjson.Parse(arguments).IsObject()
	text := message.Get("content").Str
	// A model that was never made to call tools may still write code that looks like a call.
	knowsNoTools := t.lease.info.Profile.Template.NoToolRole || t.lease.instance.client.Launch.IgnoresTools()
	switch {
	case !parsed && callAsText.MatchString(text) && !knowsNoTools:
		return finding{VerdictFailed, fmt.Sprintf("its tool call arrived as text, at which agents stop: %.200q; "+
			"give the engine the model's tool-call parser, or set skip_tool_check if no agent will use it", text)}
	case !parsed:
		return finding{VerdictWarning, "no tool call parsed; agents need a model that calls tools, and the right parser"}
	}
	if _, err := t.askAsAgent(ctx, agentHistory, 8); err != nil {
		return finding{VerdictWarning, "a tool call parsed, but the request with its result failed: " + err.Error()}
	}
	return finding{VerdictPassed, "a tool call parsed"}
}

// askAsAgent translates an agent's request for the engine as the gateway does, and sends it.
func (t smokeTest) askAsAgent(ctx context.Context, history string, maxTokens int64) (gjson.Result, error) {
	request, err := messages.Codec{}.ReadRequest(fmt.Appendf(nil, agentTurn, history))
	if err != nil {
		return gjson.Result{}, err
	}
	info := t.lease.info
	if info.ContextTokens > 0 {
		maxTokens = max(min(maxTokens, info.ContextTokens/4), 1)
	}
	return t.ask(ctx, chatPath, chatdialect.Server{}.AppendRequest(nil, request, dialect.Sending{Profile: info.Profile, MaxTokens: maxTokens}))
}
