// Package media is the stage that fits a request's images and PDFs to one model. A PDF
// that the model cannot read becomes its text. An image becomes one in a format that
// the model reads or, if the model cannot see, a vision model's description of it.
package media

import (
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
)

// These limit the work for one request.
const (
	// maxNewDescriptions is the most images that are described. The latest come first.
	maxNewDescriptions = 32
	describedAtOnce    = 4
	// maxAddedBytes bounds what takes the place of a request's media.
	maxAddedBytes = 32 << 20
)

// Abilities say what a model can read.
type Abilities struct {
	// Formats names the formats of image that it reads, such as "png". It is empty if the model cannot see.
	Formats []string
	// MaxSide is the most pixels on an image's side, and MaxBytes the most base64 in one. 0 is no limit.
	MaxSide, MaxBytes int
	PDFs              bool
	// Window is in tokens, and 0 if it is not known.
	Window int64
}

// Stage implements stage.Stage for one request and one model.
type Stage struct {
	Store  *Store
	Log    *slog.Logger
	Client string
	Model  Abilities
	// Describer names the vision model, or is "". Describe asks it about an image, given as a data: URL.
	// Describe is nil for a request that must cost nothing, whose new images then stay as they are.
	Describer string
	Describe  func(ctx context.Context, url string) (string, error)
	// Reserve takes memory from the client's budget, until release is called.
	Reserve func(bytes int) (release func(), err error)

	// Edit fills in these.
	Repairs repair.List
	Notices []string
}

// A result is what takes the place of an image or a PDF.
type result struct {
	// text is the base64 of an image if imageType is set.
	text, imageType string
	repair          repair.Kind
	// notice tells the client of something that the model does not get.
	notice string
}

// key identifies some content and what is made of it.
type key [sha256.Size]byte

// An item is an image or a PDF that the model cannot be sent as it is.
type item struct {
	span dialect.Span
	// result is nil until it is known.
	result *result

	key key
	// described says that make asks the vision model.
	described bool
	make      func(context.Context) (result, error)
	// answered says that the model has answered since, so that what it was shown must not change.
	answered bool
}

// Edit implements stage.Stage. What cannot be made before ctx's deadline becomes a note.
func (s *Stage) Edit(ctx context.Context, req *dialect.Request) ([]dialect.Edit, error) {
	items := s.findItems(req)
	client := s.Store.client(s.Client)
	if pending := client.recall(items); len(pending) > 0 {
		s.makeAll(ctx, client, pending)
	}
	var edits []dialect.Edit
	added := 0
	for _, it := range items {
		if it.result == nil {
			continue
		}
		made := *it.result
		added += len(made.text)
		if added > maxAddedBytes && it.make != nil {
			made = leftOut(it.span, "the request has too many others")
		}
		if it.span.Kind == dialect.PDFPart {
			made.text = it.span.AsDocument(made.text)
		}
		edits = append(edits, dialect.Edit{Span: it.span, Text: made.text, ImageType: made.imageType})
		s.Repairs.Add(made.repair)
		if made.notice != "" && !slices.Contains(s.Notices, made.notice) {
			s.Notices = append(s.Notices, made.notice)
		}
	}
	return edits, nil
}

func (s *Stage) findItems(req *dialect.Request) (items []*item) {
	for span := range req.Spans() {
		var found *item
		switch span.Kind {
		case dialect.PDFPart:
			found = s.pdfItem(span)
		case dialect.ImagePart, dialect.LinkPart:
			found = s.imageItem(span)
		default:
		}
		if found != nil {
			found.answered = req.AnsweredAfter(span)
			items = append(items, found)
		}
	}
	return items
}

// makeAll works for one of a client's requests at a time, so that two which hold the same image have it described once.
func (s *Stage) makeAll(ctx context.Context, client *clientStore, pending []*item) {
	if client.working.Acquire(ctx, 1) == nil {
		defer client.working.Release(1)
		pending = client.recall(pending)
	}
	var work errgroup.Group
	work.SetLimit(describedAtOnce)
	var oneConversion sync.Mutex
	descriptions := 0
	for _, same := range latestFirst(pending) {
		first := same[0]
		if first.described {
			descriptions++
		}
		switch {
		case first.described && s.Describe == nil:
		case first.described && descriptions > maxNewDescriptions:
			s.fail(ctx, client, same, "the request has too many others that are new")
		default:
			work.Go(func() error {
				if !first.described {
					oneConversion.Lock()
					defer oneConversion.Unlock()
				}
				s.makeOne(ctx, client, same)
				return nil
			})
		}
	}
	_ = work.Wait() // No task returns an error.
}

// latestFirst groups the items that have the same content.
func latestFirst(items []*item) (groups [][]*item) {
	index := map[key]int{}
	for _, it := range slices.Backward(items) {
		at, seen := index[it.key]
		if !seen {
			at = len(groups)
			index[it.key] = at
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], it)
	}
	return groups
}

func (s *Stage) makeOne(ctx context.Context, client *clientStore, same []*item) {
	first := same[0]
	if ctx.Err() != nil {
		s.fail(ctx, client, same, "there was no time to read it")
		return
	}
	made, err := first.make(ctx)
	if err != nil {
		s.Log.Warn("an image or a PDF could not be read for a model", "client", s.Client, "cause", err)
		s.fail(ctx, client, same, "it could not be read just now")
		return
	}
	client.keep(same, made)
}

// fail gives some items a note, for a cause that may pass. The note is remembered only if a model is going to read it.
func (s *Stage) fail(ctx context.Context, client *clientStore, same []*item, why string) {
	note := leftOut(same[0].span, why)
	isSent := s.Describe != nil && !errors.Is(ctx.Err(), context.Canceled)
	for _, it := range same {
		it.result = &note
		if isSent {
			client.notes.Add(it.place(), note)
		}
	}
}

// leftOut is the note that a model reads in place of an image or a PDF.
func leftOut(span dialect.Span, why string) result {
	notice := "image left out: " + why
	if span.Kind == dialect.PDFPart {
		notice = "application/pdf document left out: " + why
	}
	return result{text: "[" + notice + "]", repair: repair.MediaLeftOut, notice: notice}
}
