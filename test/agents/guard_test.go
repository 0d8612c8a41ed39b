//go:build agents

package agents

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
	"launchpad/test/harness"
)

func TestClaudeCodeEditsAFileWhoseSecretsTheProviderNeverSees(t *testing.T) {
	const model, secret = "anthropic/claude-haiku-4-5", "AKIA" + "Q7XMPLR4TZ2KV5WD"
	daemon, _ := serve(t, 131072)
	mock, key := providertest.New(t, provider.Anthropic), daemon.Client(client)
	mock.Accept("context_management", "safeguards")
	daemon.Admin(http.MethodPost, "/providers", mock.Settings("anthropic"))
	daemon.Admin(http.MethodPut, "/providers/anthropic/clients/"+client, nil)

	// A PDF with the secret goes as its text, which also tells this test the placeholder.
	send := func(documents ...string) string {
		var blocks []string
		for _, words := range documents {
			pdf := "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n" +
				"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n" +
				"4 0 obj<<>>stream\nBT /F 12 Tf 50 700 Td (" + words + ") Tj ET\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF"
			blocks = append(blocks, `{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"`+base64.StdEncoding.EncodeToString([]byte(pdf))+`"}}`)
		}
		r := daemon.Do(http.MethodPost, harness.Messages.Path, key, `{"model":"`+model+`","max_tokens":9,"messages":[{"role":"user","content":[`+strings.Join(blocks, ",")+`]}]}`)
		if r.Status != http.StatusOK {
			t.Fatal(r.Body)
		}
		return mock.Last().Body
	}
	if sent := send("Nothing to hide."); !strings.Contains(sent, "application/pdf") {
		t.Errorf("a PDF with no secret was sent as %s", sent)
	}
	if sent := send("Log in with Xk9mQ2vL8pR4.", "DB_PASSWORD=Xk9mQ2vL8pR4"); strings.Contains(sent, "application/pdf") || strings.Contains(sent, "Xk9mQ2vL8pR4") {
		t.Errorf("a password that only the second PDF names was sent as %s", sent)
	}
	sent := send("The key is " + secret + ".")
	placeholder := regexp.MustCompile(`LP_SECRET_\w+`).FindString(sent)
	if placeholder == "" || strings.Contains(sent, "application/pdf") {
		t.Fatalf("a PDF with a secret was sent as %s", sent)
	}

	d := newDesk(t, claude)
	d.connect(daemon, key, "--write")
	if err := os.WriteFile(d.notes(), []byte("AWS_KEY="+secret+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	edit := fmt.Sprintf(`{"file_path":%q,"old_string":"AWS_KEY=%s","new_string":"AWS_ACCESS_KEY_ID=%[2]s"}`, d.notes(), placeholder)
	mock.Next(
		providertest.Reply{Calls: []providertest.Call{{Name: "Read", Arguments: fmt.Sprintf(`{"file_path":%q}`, d.notes())}}},
		providertest.Reply{Calls: []providertest.Call{{Name: "Edit", Arguments: edit}}},
	)

	o := d.run("--model="+model, "--allowedTools=Read,Edit", "Rename the variable")

	if got := read(t, d.notes()); got != "AWS_ACCESS_KEY_ID="+secret+"\n" {
		t.Errorf("the file holds %q:\n%s", got, o.output)
	}
	for _, req := range mock.Requests() {
		if strings.Contains(req.Body, secret) {
			t.Errorf("the provider was sent the secret, at %s", req.Path)
		}
	}
	// Nothing else in Claude Code's own prompt and tools is taken for a secret.
	if all := regexp.MustCompile(`LP_SECRET_\w+`).FindAllString(mock.Last().Body, -1); len(all) < 3 || strings.Count(mock.Last().Body, placeholder) != len(all) {
		t.Errorf("the last turn has the placeholders %v", all)
	}
}
