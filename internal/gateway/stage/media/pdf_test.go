package media

import (
	"encoding/base64"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/internal/dialect/messages"
	"launchpad/internal/gateway/stage/media/pdftext"
)

// shown returns what a model is given for a file, if the PDF reader reports some lines. The real reader is in make e2e.
func shown(t *testing.T, store *Store, window int64, file string) (text string, notices []string) {
	t.Helper()
	req, err := messages.Codec{}.ReadRequest(fmt.Appendf(nil, `{"model":"m","max_tokens":9,"messages":[{"role":"user","content":[
		{"type":"document","title":"Plan","source":{"type":"base64","media_type":"application/pdf","data":%q}}]}]}`, base64.StdEncoding.EncodeToString([]byte(file))))
	if err != nil {
		t.Fatal(err)
	}
	s := &Stage{Store: store, Log: slog.New(slog.DiscardHandler), Model: Abilities{Window: window}}
	edits, err := s.Edit(t.Context(), req)
	if err != nil || len(edits) != 1 {
		t.Fatalf("%d edits: %v", len(edits), err)
	}
	return edits[0].Text, s.Notices
}

func reporting(lines string) *Store {
	return NewStore(pdftext.Reader{Command: []string{"printf", "%s", lines}})
}

func TestAModelIsToldWhatBecameOfAPDF(t *testing.T) {
	const started = `{"started":true}`
	for _, c := range []struct {
		name, file, reports string
		window              int64
		want                string
		whole               bool
	}{
		{"whole", "%PDF-1.4", started + `{"pages":2}{"text":"One"}{"text":""}`, 0, "[page 1 of 2]\nOne\n\n[page 2 of 2]\n[no text", true},
		{"past the window", "%PDF-1.4", started + `{"pages":2}{"text":"` + strings.Repeat("é", 500) + `"}{"text":"Two"}`, 100, "é\n\n[cut: the rest, from page 1 to page 2", false},
		{"stopped part way", "%PDF-1.4", started + `{"pages":9}{"text":"One"}{"te`, 0, "from page 2 to page 9", false},
		{"stopped at once", "%PDF-1.4", started, 0, "more time or memory", false},
		{"locked", "%PDF-1.4", started + `{"problem":"needs a password"}`, 0, "it needs a password", false},
		{"no reader", "%PDF-1.4", "", 0, "could not be read just now", false},
		{"not a PDF", "<html>", "", 0, "is not a PDF", false},
	} {
		text, notices := shown(t, reporting(c.reports), c.window, c.file)
		if !strings.Contains(text, c.want) || !strings.Contains(text, "<title>Plan</title>") || (len(notices) == 0) != c.whole {
			t.Errorf("%s: %q, with the notices %q", c.name, text, notices)
		}
	}
}

func TestAPDFIsReadOnceForAllTurns(t *testing.T) {
	runs := filepath.Join(t.TempDir(), "runs")
	store := NewStore(pdftext.Reader{Command: []string{"sh", "-c", `echo >> "$0"; echo '{"started":true}{"pages":1}{"text":"One"}'`, runs}})
	first, _ := shown(t, store, 0, "%PDF-1.4")
	second, _ := shown(t, store, 0, "%PDF-1.4")
	if lines, _ := os.ReadFile(runs); len(lines) != 1 || first != second {
		t.Errorf("%d runs gave %q and %q", len(lines), first, second)
	}
}
