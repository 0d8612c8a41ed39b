package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
	"launchpad/test/harness"
)

// onePixelWebP is in base64.
const onePixelWebP = "UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA=="

func blankPNG(t *testing.T, width int) string {
	var file bytes.Buffer
	must(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 32))))
	return base64.StdEncoding.EncodeToString(file.Bytes())
}

// screenshotTurn is a tool loop whose result is an image. later has more messages, each after a comma.
func screenshotTurn(model, mediaType, data, later string) string {
	return fmt.Sprintf(`{"model":%q,"max_tokens":100,"tools":[{"name":"Shot","input_schema":{"type":"object"}}],"messages":[
		{"role":"user","content":"Look."},
		{"role":"assistant","content":[{"type":"tool_use","id":"toolu_0123456789abcdef","name":"Shot","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_0123456789abcdef","content":[
			{"type":"image","source":{"type":"base64","media_type":%q,"data":%q}}]}]}%s]}`, model, mediaType, data, later)
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if bare, absent := strings.CutPrefix(part, "!"); strings.Contains(text, bare) == absent {
			t.Errorf("want %q in %s: %.2000s", part, what, text)
		}
	}
}

func TestImagesAreFittedToTheModelThatReadsThem(t *testing.T) {
	eyes := enginetest.New(t, enginetest.Options{OwnedBy: "llamacpp", Default: enginetest.Reply{Text: []string{"A red button."}}})
	b := newBox(t, enginetest.Options{}, fmt.Sprintf("  - {name: eyes, engine: attached, url: %s, vision: true}", eyes.URL), "default_model: coder")
	ask := func(model, mediaType, data, later string) (receipt harness.Response) {
		t.Helper()
		answer := b.post(messagesPath, screenshotTurn(model, mediaType, data, later))
		want(t, answer, http.StatusOK)
		return b.Admin(http.MethodGet, "/requests/"+answer.Header.Get("Request-Id"), nil)
	}
	const nextTurn = `,{"role":"assistant","content":"I see."},{"role":"user","content":"Go on."}`
	shot := blankPNG(t, 32)

	want(t, ask("coder", "image/png", shot, ""), http.StatusOK, "media_left_out")
	contains(t, "a prompt with no vision model", b.sent().Raw, "image left out", "!"+shot)

	want(t, ask("eyes", "image/webp", onePixelWebP, ""), http.StatusOK, "image_converted")
	contains(t, "a prompt that had a WebP", string(eyes.Requests()[0].Body), "data:image/png;base64,", "!"+onePixelWebP)

	want(t, b.Do(http.MethodPut, "/api/v1/vision", harness.AdminToken, `{"model":"coder"}`), http.StatusUnprocessableEntity, "does not take images")
	b.Run("model", "vision", "eyes")
	contains(t, "the dependents", b.Run("model", "remove", "eyes", "--dry-run"), "The vision model")

	first := ask("coder", "image/png", shot, "")
	want(t, first, http.StatusOK, "image_described")
	history := strings.TrimSuffix(b.sent().Get("messages").Raw, "]")
	contains(t, "the first turn", history, "A red button.", "!"+shot)
	second := ask("coder", "image/png", shot, nextTurn)
	equal(t, "the next turn extends the first", strings.HasPrefix(b.sent().Get("messages").Raw, history), true)
	equal(t, "questions to the vision model", len(eyes.Requests()), 2)
	equal(t, "the first turn pays for the description", first.Get("overhead").Float() > 0, true)
	equal(t, "the overhead of the next", second.Get("overhead").Float(), 0)

	// While the vision model fails, the turn goes on with a note, which stays once the model has answered on it.
	other := blankPNG(t, 64)
	eyes.Queue(enginetest.Reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"no"}}`})
	for _, later := range []string{"", nextTurn} {
		want(t, ask("coder", "image/png", other, later), http.StatusOK, "media_left_out")
		contains(t, "a prompt while the vision model fails", b.sent().Raw, "could not be read just now")
	}

	textOnly := b.reach(t, provider.Compatible)
	for range 3 { // It refuses the image in the usual history, and in the two stricter ones.
		textOnly.Next(providertest.Reply{Status: http.StatusBadRequest, Error: "unknown variant `image_url`, expected `text`"})
	}
	ask("compatible/blind", "image/png", shot, "")
	contains(t, "the provider's prompt", textOnly.Last().Body, "A red button.", "!"+shot)
	tries := len(textOnly.Requests())
	ask("compatible/blind", "image/png", shot, nextTurn)
	equal(t, "calls to the provider in the next turn", len(textOnly.Requests())-tries, 1)
}

// mistralRefusal is what Mistral's chat template says of a request, or "".
func mistralRefusal(body []byte) string {
	previous := ""
	for _, m := range gjson.GetBytes(body, "messages").Array() {
		role := m.Get("role").Str
		switch {
		case role == "tool" && !regexp.MustCompile(`^[a-zA-Z0-9]{9}$`).MatchString(m.Get("tool_call_id").Str):
			return "Tool call IDs should be alphanumeric strings with length 9!"
		case role == "user" && (previous == "user" || previous == "tool"):
			return "After the optional system message, conversation roles must alternate user/assistant/user/assistant/..."
		}
		previous = role
	}
	return ""
}

func TestAStrictTemplateThatWasNotKnownIsLearnedFromItsRefusal(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	for status, wording := range map[int]string{
		http.StatusBadRequest:          `{"error":{"message":%q,"type":"BadRequestError","code":400}}`,
		http.StatusInternalServerError: `{"error":{"code":500,"message":"\n------------\nWhile executing CallExpression at line 18, column 31 in source:\n...\nError: Jinja Exception: %[1]s","type":"server_error"}}`,
	} {
		b.engine.Script(func(req enginetest.Request) enginetest.Reply {
			if refusal := mistralRefusal(req.Body); refusal != "" {
				return enginetest.Reply{Status: status, Body: fmt.Sprintf(wording, refusal)}
			}
			return enginetest.Reply{}
		})
		denied := fmt.Sprintf(`{"model":"coder","max_tokens":100,"tools":[{"name":"Bash","input_schema":{"type":"object"}}],"messages":[
			{"role":"user","content":"Clean up %d."},{"role":"user","content":"Please."},
			{"role":"assistant","content":[{"type":"tool_use","id":"toolu_0123456789abcdef","name":"Bash","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_0123456789abcdef","content":"Denied.","is_error":true},{"type":"text","text":"Use make clean."}]}`, status)
		answer := b.post(messagesPath, denied+"]}")
		want(t, answer, http.StatusOK)
		want(t, b.Admin(http.MethodGet, "/requests/"+answer.Header.Get("Request-Id"), nil), http.StatusOK, "strict_history", "call_ids")
		history := strings.TrimSuffix(b.sent().Get("messages").Raw, "]")
		contains(t, "the history", history, "Please.", "Denied.", "Use make clean.")

		before := len(b.engine.Requests())
		want(t, b.post(messagesPath, denied+`,{"role":"assistant","content":"Done."},{"role":"user","content":"Thanks."}]}`), http.StatusOK)
		equal(t, "calls in the next turn", len(b.engine.Requests())-before, 1)
		equal(t, "the next turn extends the first", strings.HasPrefix(b.sent().Get("messages").Raw, history), true)
	}
}
