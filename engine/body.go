package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/tidwall/gjson"
)

// readsToDecode is how many reads show that an engine is past the prompt. The
// first may be some greeting that is sent on arrival.
const readsToDecode = 2

// A watchedBody is the body of an engine's answer. It tells the watchers when
// we wait for the engine, and when the engine delivers.
type watchedBody struct {
	body   io.ReadCloser
	lease  *Lease
	ctx    context.Context
	cancel context.CancelCauseFunc
	// isOutput is false for the text of an error, which shows no progress.
	isOutput bool
	// showsPace is true if the time to the first tokens measures the engine's speed.
	showsPace bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.lease.waiting.Store(true)
	n, err := b.body.Read(p)
	b.lease.waiting.Store(false)
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(context.Cause(b.ctx), err)
	}
	if n > 0 && b.holdsOutput(p[:n]) {
		b.noteOutput()
	}
	return n, err
}

func (b *watchedBody) holdsOutput(part []byte) bool {
	if !b.isOutput {
		return false
	}
	// Once output has begun, any data line counts, which saves parsing each chunk.
	if b.lease.reads.Load() > 0 && part[0] == 'd' {
		return true
	}
	return !isFiller(part)
}

func (b *watchedBody) noteOutput() {
	l, in := b.lease, b.lease.instance
	in.outputReads.Add(1)
	reads := l.reads.Add(1)
	if reads > readsToDecode {
		return
	}
	request := l.request()
	in.noteAnswered(request.sent)
	if b.showsPace {
		in.notePromptTime(request.bytes, time.Since(request.sent))
	}
	if reads == readsToDecode {
		l.notePromptRead()
	}
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}

// isFiller reports whether part of an answer holds only what a server can send
// with no model behind it: blank lines, comments, and a chunk that names the role.
func isFiller(part []byte) bool {
	for line := range bytes.Lines(part) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 || line[0] == ':' {
			continue
		}
		data, isEvent := bytes.CutPrefix(line, []byte("data:"))
		if !isEvent || !namesOnlyRole(data) {
			return false
		}
	}
	return true
}

func namesOnlyRole(chunk []byte) bool {
	delta := gjson.GetBytes(chunk, "choices.0.delta")
	for key, value := range delta.ForEach {
		if key.Str != "role" && value.String() != "" && value.Raw != "[]" {
			return false
		}
	}
	return delta.Get("role").Exists()
}
