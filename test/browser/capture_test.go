package browser_test

import (
	"net/http"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestACapturedTurnIsReadAndTriedAgain(t *testing.T) {
	b, engine := inPlayground(t)
	key := b.Client("ci")
	b.visit("/requests/captures")
	b.open("Start a capture")
	b.press("Start capture")
	b.sees("Capturing ci.")

	engine.Queue(
		enginetest.Reply{Text: []string{"Deleting <b>it</b>."}, ToolCalls: []enginetest.ToolCall{{ID: "call_1", Name: "Bash", Arguments: `{"command":"rm -r build"}`}}},
		enginetest.Reply{Text: []string{"Run make clean."}},
	)
	ask := harness.Ask{Prompt: "Hello", Later: []string{"Hi.", "What is here?", "A build folder.", "Tidy <i>up</i>"}, MaxTokens: 50, Stream: true}
	id := b.Do(http.MethodPost, harness.Messages.Path, key, harness.Messages.Body(ask)).Header.Get("Request-Id")
	b.visit("/requests/captures")
	b.inspect("captures")
	b.visit("/requests/" + id)
	b.press("Read captured turn")
	b.sees("Tidy <i>up</i>", "Deleting <b>it</b>.", "Call to Bash", "Call 1: as sent to coder")
	b.inspect("captured-turn")
	b.press("Open in Playground")
	b.open("Run")
	b.awaits("Run make clean.")
	b.inspect("captured-turn-replayed")

	b.visit("/me")
	b.fill("Your key", key)
	b.press("Show my usage")
	b.sees("Capture is on until", "An administrator turned it on.")
	b.press("Read 1 captured turn")
	b.sees("Only an administrator can stop that.")
	b.inspect("own-capture")
	b.visit("/me/capture/" + id)
	b.sees("Tidy <i>up</i>")

	b.Run("capture", "stop", "ci")
	b.visit("/me/capture")
	b.inspect("own-capture-off")
	b.press("Start capture")
	b.sees("You turned capture on")
	b.press("Stop capture")
	b.sees("Capture is off")
}
