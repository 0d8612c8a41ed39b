package media

import (
	"context"
	"errors"

	"launchpad/internal/dialect"
)

// TextsOfPDFs returns an edit for each PDF that would put its text in its place, whatever the model can read.
// Unlike Edit, it fails if a PDF cannot be read just now.
func (s *Stage) TextsOfPDFs(ctx context.Context, req *dialect.Request) ([]dialect.Edit, error) {
	reader := Stage{Store: s.Store, Client: s.Client}
	var edits []dialect.Edit
	added := 0
	for span := range req.Spans() {
		if span.Kind != dialect.PDFPart {
			continue
		}
		made, err := reader.resultOf(ctx, reader.pdfItem(span))
		if err != nil {
			return nil, err
		}
		added += len(made.text)
		if added > maxAddedBytes {
			return nil, errors.New("the request's PDFs have too much text")
		}
		edits = append(edits, dialect.Edit{Span: span, Text: span.AsDocument(made.text)})
	}
	return edits, nil
}

func (s *Stage) resultOf(ctx context.Context, it *item) (result, error) {
	if it.result != nil {
		return *it.result, nil
	}
	if known, ok := s.Store.converted().GetIfPresent(it.key); ok {
		return known, nil
	}
	client := s.Store.client(s.Client)
	if err := client.working.Acquire(ctx, 1); err != nil {
		return result{}, err
	}
	defer client.working.Release(1)
	made, err := it.make(ctx)
	if err == nil {
		client.keep([]*item{it}, made)
	}
	return made, err
}
