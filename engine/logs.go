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

	"launchpad/internal/base/childenv"
)

const (
	keptStarts   = maxStrikes + 1
	keptLines    = 300 // of each start
	maxLineBytes = 2000
	redacted     = "[redacted]"
)

// LogPage is part of what a model's engines printed.
type LogPage struct {
	Lines []string `json:"lines"`
	Next  uint64   `json:"next" doc:"Pass it as after, to get only newer lines."`
}

// A logBook keeps the tail of each replica's recent starts, in memory only.
type logBook struct {
	mu    sync.Mutex
	tails []*logTail
	count uint64 // of all lines ever, which numbers them
}

type logLine struct {
	number uint64
	text   string
}

// A logTail is the last lines that one start printed.
type logTail struct {
	book    *logBook
	replica string
	hide    *strings.Replacer
	title   logLine
	lines   []logLine // guarded by book.mu
}

// begin opens the tail of a new start, in which secrets are hidden.
func (b *logBook) begin(replica, command string, secrets []string) *logTail {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.count++
	t := &logTail{book: b, replica: replica, hide: redactor(secrets)}
	t.title = logLine{b.count, "--- " + time.Now().Format(time.RFC3339) + " " + replica + ": " + t.hide.Replace(command)}
	b.tails = append(b.tails, t)
	starts := 0
	for i, tail := range slices.Backward(b.tails) {
		if tail.replica == replica {
			if starts++; starts > keptStarts {
				b.tails = slices.Delete(b.tails, i, i+1)
				break
			}
		}
	}
	return t
}

func (b *logBook) after(number uint64) LogPage {
	b.mu.Lock()
	defer b.mu.Unlock()
	page := LogPage{Lines: []string{}, Next: b.count}
	if number > b.count { // it is from before the daemon started
		number = 0
	}
	for _, t := range b.tails {
		for _, line := range append([]logLine{t.title}, t.lines...) {
			if line.number > number {
				page.Lines = append(page.Lines, line.text)
			}
		}
	}
	return page
}

var terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]`)

// readFrom consumes r to its end, so that the engine never blocks on its output.
func (t *logTail) readFrom(r io.Reader) {
	const readLimit = 64 << 10
	scanner := bufio.NewScanner(r)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexAny(data, "\r\n"); i >= 0 { // progress bars end lines with \r
			return i + 1, data[:i], nil
		}
		if len(data) >= readLimit || atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	scanner.Buffer(nil, 2*readLimit)
	for scanner.Scan() {
		line := t.hide.Replace(terminalCodes.ReplaceAllString(scanner.Text(), ""))
		if strings.TrimSpace(line) == "" {
			continue
		}
		line = strings.Clone(strings.ToValidUTF8(line[:min(len(line), maxLineBytes)], "\ufffd"))
		t.book.mu.Lock()
		t.book.count++
		t.lines = append(t.lines[max(0, len(t.lines)+1-keptLines):], logLine{t.book.count, line})
		t.book.mu.Unlock()
	}
}

func (t *logTail) snapshot() (lines []string) {
	t.book.mu.Lock()
	defer t.book.mu.Unlock()
	for _, line := range t.lines {
		lines = append(lines, line.text)
	}
	return lines
}

// secrets are the credentials written in s.
func (s Spec) secrets() []string {
	secrets := []string{s.APIKey}
	for _, entry := range s.Env {
		if name, value, _ := strings.Cut(entry, "="); childenv.IsSecret(name) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

func redactor(secrets []string) *strings.Replacer {
	var pairs []string
	for _, secret := range secrets {
		if len(secret) > 3 && secret != keyWord { // anything shorter is a switch, such as 1 or off
			pairs = append(pairs, secret, redacted)
		}
	}
	return strings.NewReplacer(pairs...)
}
