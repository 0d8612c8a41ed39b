package sse

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
)

func read(stream []byte, size int) (events []string, err error) {
	var r Reader
	handle := func(data []byte, failure bool) error {
		events = append(events, fmt.Sprint(string(data), " ", failure))
		return nil
	}
	for piece := range slices.Chunk(stream, size) {
		buffer := bytes.Clone(piece)
		if err := r.Feed(buffer, handle); err != nil {
			return events, err
		}
		clear(buffer)
	}
	return events, r.Flush(handle)
}

const sample = "\ufeffdata: a\n\n: comment\n\nid: 1\r\ndata:b\r\ndata:  c\r\n\r\nevent: error\rdata: d\r\rerror: e\n\ndata: [DONE]"

func TestEveryFramingIsRead(t *testing.T) {
	want := []string{"a false", "b\n c false", "d true", "e true", "[DONE] false"}
	for size := 1; size <= len(sample); size++ {
		if got, err := read([]byte(sample), size); err != nil || !slices.Equal(got, want) {
			t.Fatalf("in pieces of %d: got %q, %v", size, got, err)
		}
	}
}

func TestLargeEventsAreReadUpToTheCap(t *testing.T) {
	event := func(size int) []byte {
		return slices.Concat([]byte("data: "), bytes.Repeat([]byte("x"), size), []byte("\n\n"))
	}
	if got, err := read(event(2<<20), 4096); err != nil || len(got) != 1 || len(got[0]) != 2<<20+len(" false") {
		t.Errorf("got %d events, %v", len(got), err)
	}
	if _, err := read(event(MaxEvent), 1<<16); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v, want ErrTooLarge", err)
	}
}

func FuzzSplittingChangesNothing(f *testing.F) {
	f.Add([]byte(sample), uint8(3))
	f.Fuzz(func(t *testing.T, stream []byte, size uint8) {
		want, _ := read(stream, len(stream)+1)
		if got, _ := read(stream, int(size)+1); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
