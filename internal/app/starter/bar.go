package starter

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Bar shows one download. It appears with the first bytes, when the total is known.
type Bar struct {
	w     io.Writer
	shown *progressbar.ProgressBar
}

// NewBar returns a bar that draws on w.
func NewBar(w io.Writer) *Bar { return &Bar{w: w} }

// Set draws the progress.
func (b *Bar) Set(done, total int64) {
	if total == 0 {
		return
	}
	if b.shown == nil {
		redraw := 5 * time.Second // A log keeps every drawing.
		if file, ok := b.w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
			redraw = 100 * time.Millisecond
		}
		b.shown = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(b.w), progressbar.OptionThrottle(redraw), progressbar.OptionSetWidth(30),
			progressbar.OptionShowBytes(true), progressbar.OptionShowCount(),
			progressbar.OptionOnCompletion(func() { fmt.Fprintln(b.w) }))
	}
	_ = b.shown.Set64(done)
}

// End finishes the line of a download that was cut short.
func (b *Bar) End() {
	if b.shown != nil && !b.shown.IsFinished() {
		_ = b.shown.Exit()
	}
	b.shown = nil
}
