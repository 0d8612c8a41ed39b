package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestLogsAreBoundedAndPlain(t *testing.T) {
	var book logBook
	tail := book.begin("m#1", time.Now(), "x", strings.NewReplacer())
	tail.readFrom(strings.NewReader(strings.Repeat("old\n", 1000) + strings.Repeat("é", 1<<20) + "\n10%\r\x1b[31mred\x1b[0m"))
	lines := book.after(0).Lines
	if len(lines) != 1+keptLines || lines[keptLines] != "red" || len(strings.Join(lines, "")) > keptLines*maxLineBytes {
		t.Errorf("%d lines, ending in %q", len(lines), lines[len(lines)-1])
	}
}

func TestLogsCanBeFollowed(t *testing.T) {
	var book logBook
	steady := book.begin("m#1", time.Now(), "x", strings.NewReplacer())
	for range 2 * keptStarts {
		book.begin("m#2", time.Now(), "x", strings.NewReplacer())
	}
	first := book.after(0)
	steady.readFrom(strings.NewReader("new\n"))
	if next := book.after(first.Next); len(first.Lines) != 1+keptStarts || fmt.Sprint(next.Lines) != "[new]" || len(book.after(next.Next).Lines) != 0 {
		t.Errorf("got %v, then %v", first, next)
	}
}
