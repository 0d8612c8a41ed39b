// Package logs sets up the daemon's log: key=value lines, which the journal can filter by priority.
package logs

import (
	"bytes"
	"io"
	"log/slog"

	"github.com/coreos/go-systemd/v22/journal"
)

// priorities gives, for each of slog's levels, the prefix from which the journal takes a line's syslog priority.
var priorities = map[string]string{"level=ERROR": "<3>", "level=WARN": "<4>", "level=INFO": "<6>", "level=DEBUG": "<7>"}

// New logs to stderr, which must be the process's own.
func New(stderr io.Writer) *slog.Logger {
	if toJournal() {
		return forJournal(stderr)
	}
	return slog.New(slog.NewTextHandler(stderr, nil))
}

// FatalPrefix returns what marks a failing process's last line as an error, if the line goes to the journal.
func FatalPrefix() string {
	if toJournal() {
		return priorities["level=ERROR"]
	}
	return ""
}

func toJournal() bool {
	isJournal, _ := journal.StderrIsJournalStream()
	return isJournal
}

// forJournal returns a logger that marks each line with its priority, and leaves the time to the journal.
func forJournal(w io.Writer) *slog.Logger {
	return slog.New(slog.NewTextHandler(prioritized{w}, &slog.HandlerOptions{ReplaceAttr: dropTime}))
}

func dropTime(groups []string, attr slog.Attr) slog.Attr {
	if attr.Key == slog.TimeKey && len(groups) == 0 {
		return slog.Attr{}
	}
	return attr
}

// prioritized adds the priority to each line. Slog writes one whole line at a time, which starts with its level.
type prioritized struct{ io.Writer }

func (p prioritized) Write(line []byte) (int, error) {
	level, _, _ := bytes.Cut(line, []byte(" "))
	_, err := p.Writer.Write(append([]byte(priorities[string(level)]), line...))
	return len(line), err
}
