package engine

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// keptStarts is the number of each replica's starts that keep their logs. It covers a whole crash loop.
	keptStarts = crashLoop + 1
	// keptLines is the number of lines that are kept of each start.
	keptLines    = 300
	maxLineBytes = 2000
	// maxScanBytes is where a line that does not end is split.
	maxScanBytes = 64 << 10
)

// LogPage is part of what a model's engines printed.
type LogPage struct {
	Lines  []string `json:"lines"`
	Next   uint64   `json:"next" doc:"Pass it as after, to get only newer lines."`
	Failed int      `json:"failed_lines,omitempty" doc:"How many of the first lines are from a replacement that failed. The engines that serve come after them."`
}

// A logBook keeps the tail of each replica's recent starts, in memory only.
type logBook struct {
	// mu also guards the lines of the tails.
	mu    sync.Mutex
	tails []*logTail
	// lineCount numbers the lines of all starts.
	lineCount uint64
}

type logLine struct {
	number uint64
	text   string
}

// A logTail is the last lines that one start printed.
type logTail struct {
	book     *logBook
	replica  string
	redactor *strings.Replacer
	title    logLine
	lines    []logLine
	// firstErrors are the first errors among the lines that have been dropped.
	firstErrors []string
	// owner is the replica that made the start, once its process runs.
	owner *replica
	// open is true while the process can still print.
	open bool
}

func (t *logTail) setOwner(r *replica) {
	t.book.mu.Lock()
	defer t.book.mu.Unlock()
	t.owner = r
}

func (t *logTail) setOpen(open bool) {
	t.book.mu.Lock()
	defer t.book.mu.Unlock()
	t.open = open
}

// isRejectedLocked reports whether the tail is from a replacement that failed.
func (t *logTail) isRejectedLocked() bool { return t.owner != nil && t.owner.rejected.Load() }

// appendAfterLocked appends the tail's title and lines, of those with a higher number than the one given.
func (t *logTail) appendAfterLocked(lines []string, number uint64) []string {
	for _, line := range append([]logLine{t.title}, t.lines...) {
		if line.number > number {
			lines = append(lines, line.text)
		}
	}
	return lines
}

// begin opens the tail of a new start, and drops the replica's oldest that has ended if it has too many.
func (b *logBook) begin(replica string, began time.Time, command string, redactor *strings.Replacer) *logTail {
	b.mu.Lock()
	defer b.mu.Unlock()
	title := "--- " + began.Format(time.RFC3339) + " " + replica + ": " + command
	tail := &logTail{book: b, replica: replica, redactor: redactor, title: b.numberLocked(title)}
	b.tails = append(b.tails, tail)

	var own []int
	for i, t := range b.tails {
		if t.replica == replica && !t.open {
			own = append(own, i)
		}
	}
	if len(own) > keptStarts {
		b.tails = slices.Delete(b.tails, own[0], own[0]+1)
	}
	return tail
}

func (b *logBook) numberLocked(text string) logLine {
	b.lineCount++
	return logLine{number: b.lineCount, text: text}
}

// after returns the lines with a higher number than the one given. Those of a replacement that failed come first.
func (b *logBook) after(number uint64) LogPage {
	b.mu.Lock()
	defer b.mu.Unlock()
	if number > b.lineCount {
		number = 0 // The number is from before the daemon started.
	}
	page := LogPage{Lines: []string{}, Next: b.lineCount}
	for _, t := range b.tails {
		if t.isRejectedLocked() {
			page.Lines = t.appendAfterLocked(page.Lines, number)
		}
	}
	page.Failed = len(page.Lines)
	for _, t := range b.tails {
		if !t.isRejectedLocked() {
			page.Lines = t.appendAfterLocked(page.Lines, number)
		}
	}
	return page
}

func (b *logBook) dropRejected() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tails = slices.DeleteFunc(b.tails, (*logTail).isRejectedLocked)
}

var terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]`)

// readFrom consumes r to its end.
func (t *logTail) readFrom(r io.Reader) {
	t.setOpen(true)
	defer t.setOpen(false)
	scanner := bufio.NewScanner(r)
	scanner.Split(scanLogLines)
	scanner.Buffer(nil, 2*maxScanBytes)
	for scanner.Scan() {
		line := t.redactor.Replace(terminalCodes.ReplaceAllString(scanner.Text(), ""))
		if strings.TrimSpace(line) == "" {
			continue
		}
		line = strings.ToValidUTF8(line[:min(len(line), maxLineBytes)], "\ufffd")
		t.add(strings.Clone(line)) // The copy lets the rest of a long line be collected.
	}
}

// scanLogLines is a bufio.SplitFunc that also ends a line at \r, as progress bars do.
func scanLogLines(data []byte, atEOF bool) (int, []byte, error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 {
		return i + 1, data[:i], nil
	}
	if len(data) >= maxScanBytes || atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

func (t *logTail) add(text string) {
	t.book.mu.Lock()
	defer t.book.mu.Unlock()
	if len(t.lines) == keptLines {
		t.keepIfErrorLocked(t.lines[0].text)
		t.lines = t.lines[1:]
	}
	t.lines = append(t.lines, t.book.numberLocked(text))
}

func (t *logTail) snapshot() []string {
	t.book.mu.Lock()
	defer t.book.mu.Unlock()
	var lines []string
	for _, line := range t.lines {
		lines = append(lines, line.text)
	}
	return lines
}
