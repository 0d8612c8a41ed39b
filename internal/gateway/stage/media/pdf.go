package media

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"strings"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway/stage/media/pdftext"
)

// textBytesPerToken of the window is the most that one PDF's text may take. That is about half of
// the window, and leaves the conversation room to go on: it could never get past a longer text.
const textBytesPerToken = 2

// pdfItem returns nil for a model that reads PDFs.
func (s *Stage) pdfItem(span dialect.Span) *item {
	if s.Model.PDFs {
		return nil
	}
	if !looksLikePDF(span) {
		return &item{span: span, result: new(leftOut(span, "it "+string(pdftext.Damaged)))}
	}
	room := min(cmp.Or(int(s.Model.Window)*textBytesPerToken, pdftext.MaxTextBytes), pdftext.MaxTextBytes)
	return &item{span: span, key: s.keyOf(span, "text", room), make: func(ctx context.Context) (result, error) {
		if err := s.Store.converting.Acquire(ctx, 1); err != nil {
			return result{}, err
		}
		defer s.Store.converting.Release(1)
		document, err := s.Store.pdfs.Read(ctx, content(span))
		if document.Problem != "" {
			return leftOut(span, "it "+string(document.Problem)), nil
		}
		return pagesAsText(document, room), err
	}}
}

// content decodes a span's base64 as it is read.
func content(span dialect.Span) io.Reader {
	return base64.NewDecoder(base64.StdEncoding, bytes.NewReader(span.Text.Decoded()))
}

// looksLikePDF looks for the signature as far into the file as readers do.
func looksLikePDF(span dialect.Span) bool {
	head, _ := io.ReadAll(io.LimitReader(content(span), 1024)) // What comes before an error is enough.
	return bytes.Contains(head, []byte("%PDF-"))
}

// pagesAsText numbers the pages, and says where it stops if they take more than room bytes.
func pagesAsText(document pdftext.Document, room int) result {
	var text strings.Builder
	text.WriteString("[the text of a PDF, without its pictures or layout]")
	whole := 0
	for _, page := range document.Pages {
		page = cmp.Or(page, "[no text: this page is blank, or is a scan]")
		fits := min(len(page), max(0, room-text.Len()))
		if fits > 0 {
			fmt.Fprintf(&text, "\n\n[page %d of %d]\n%s", whole+1, document.PageCount, strings.ToValidUTF8(page[:fits], ""))
		}
		if fits < len(page) {
			break
		}
		whole++
	}
	made := result{repair: repair.PDFText}
	if whole < document.PageCount {
		fmt.Fprintf(&text, "\n\n[cut: the rest, from page %d to page %d, is past the limits on a PDF and is left out]", whole+1, document.PageCount)
		made.notice = "the end of a PDF left out: it is past the limits on pages, text or time"
	}
	made.text = text.String()
	return made
}
