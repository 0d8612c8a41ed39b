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

	"launchpad/internal/childenv"
)

const (
	keptStarts   = maxStrikes + 1
	keptLines    = 300 // of each start
	maxLineBytes = 2000
	redacted     = "[redacted]"
)

// A logBook keeps the tail of each of a model's recent starts, in memory only.
type logBook struct {
	mu    sync.Mutex
	tails []*logTail
}

// begin opens the tail of a new start, in which secrets are hidden.
func (b *logBook) begin(command string, secrets []string) *logTail {
	t := &logTail{hide: redactor(secrets)}
	t.title = "--- " + time.Now().Format(time.RFC3339) + " " + t.hide.Replace(command)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tails = append(b.tails[max(0, len(b.tails)+1-keptStarts):], t)
	return t
}

func (b *logBook) lines() (lines []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range b.tails {
		lines = append(append(lines, t.title), t.snapshot()...)
	}
	return lines
}

// A logTail is the last lines that one start printed.
type logTail struct {
	title string
	hide  *strings.Replacer

	mu    sync.Mutex
	lines []string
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
		t.mu.Lock()
		t.lines = append(t.lines[max(0, len(t.lines)+1-keptLines):], line)
		t.mu.Unlock()
	}
}

func (t *logTail) snapshot() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.lines)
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
