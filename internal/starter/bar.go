package starter

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A bar shows one download. It appears with the first bytes, when the total is known.
type bar struct {
	w     io.Writer
	shown *progressbar.ProgressBar
}

func newBar(w io.Writer) *bar { return &bar{w: w} }

func (b *bar) set(done, total int64) {
	if b.shown == nil {
		redraw := 5 * time.Second // a log keeps every drawing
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

// end finishes the line of a download that was cut short.
func (b *bar) end() {
	if b.shown != nil && !b.shown.IsFinished() {
		_ = b.shown.Exit()
	}
}
