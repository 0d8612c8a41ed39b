//go:build agents

package agents

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// pdfOf returns a PDF with one line of text on each page.
func pdfOf(pages ...string) string {
	var kids []string
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	for _, line := range pages {
		content := "BT /F1 12 Tf 72 720 Td (" + line + ") Tj ET"
		objects = append(objects, fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
		objects = append(objects, fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>/Contents %d 0 R>>", len(objects)))
		kids = append(kids, fmt.Sprintf("%d 0 R", len(objects)))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", strings.Join(kids, " "), len(kids))

	var file, offsets strings.Builder
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&offsets, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	const end = "%sxref\n0 %[2]d\n0000000000 65535 f \n%[3]strailer\n<</Size %[2]d/Root 1 0 R>>\nstartxref\n%[4]d\n%%%%EOF\n"
	return fmt.Sprintf(end, file.String(), len(objects)+1, offsets.String(), file.Len())
}

func TestClaudeCodeReadsAPDFAndSeesAScreenshotThroughATextOnlyModel(t *testing.T) {
	coder := enginetest.New(t, enginetest.Options{ContextTokens: 131072})
	eyes := enginetest.New(t, enginetest.Options{Default: enginetest.Reply{Text: []string{"A dialog says: disk full."}}})
	daemon := harness.Start(t, harness.Attached(coder.URL)+fmt.Sprintf("  - {name: eyes, engine: attached, url: %s, vision: true}\ndefault_model: coder\n", eyes.URL))
	daemon.Run("model", "vision", "eyes")
	d := newDesk(t, claude)
	d.connect(daemon, daemon.Client(client), "--write")

	var screenshot bytes.Buffer
	must(t, png.Encode(&screenshot, image.NewGray(image.Rect(0, 0, 320, 200))))
	files := []string{filepath.Join(d.project, "screen.png"), filepath.Join(d.project, "plan.pdf"), d.notes()}
	write(t, files[0], screenshot.String())
	write(t, files[1], pdfOf("The launch is on Tuesday.", "Bring a spare disk."))
	coder.Script(func(req enginetest.Request) enginetest.Reply {
		if n := len(toolResults(req)); n < len(files) {
			return identified(call("Read", object{"file_path": files[n]}), n)
		}
		return enginetest.Reply{Text: []string{"All read."}}
	})

	o := d.run("Read the three files")

	requests := coder.Requests()
	if len(requests) != len(files)+1 || !strings.Contains(o.output, "All read.") {
		t.Fatalf("%d requests:\n%s", len(requests), o.output)
	}
	last := gjson.GetBytes(requests[len(files)].Body, "messages").Raw
	for _, text := range []string{"A dialog says: disk full.", `[page 1 of 2]\nThe launch is on Tuesday.`, "Bring a spare disk."} {
		if !strings.Contains(last, text) {
			t.Errorf("the model was not shown %q: %s", text, toolResults(requests[len(files)]))
		}
	}
	if strings.Contains(last, ";base64,") || len(eyes.Requests()) != 1 {
		t.Errorf("the model was sent a file, or the image was described %d times", len(eyes.Requests()))
	}
	if before := gjson.GetBytes(requests[len(files)-1].Body, "messages").Raw; !strings.HasPrefix(last, strings.TrimSuffix(before, "]")) {
		t.Error("the last turn does not extend the one before it")
	}
	repairs := daemon.Admin(http.MethodGet, "/requests/repairs", nil).Body
	if !strings.Contains(repairs, "pdf_text") || !strings.Contains(repairs, "image_described") {
		t.Errorf("the repairs are %s", repairs)
	}
}
