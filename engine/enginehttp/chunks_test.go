package enginehttp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http/httputil"
	"strings"
	"testing"
)

// trickle is a connection that gives its bytes in pieces of any size.
type trickle struct {
	rest []byte
	r    *rand.Rand
}

func (c *trickle) Read(p []byte) (int, error) {
	if len(c.rest) == 0 {
		return 0, io.EOF
	}
	n := copy(p, c.rest[:1+c.r.IntN(len(c.rest))>>c.r.IntN(12)])
	c.rest = c.rest[n:]
	return n, nil
}

func unchunk(wire []byte, seed uint64) ([]byte, error) {
	conn := &trickle{rest: wire, r: rand.New(rand.NewPCG(seed, 0))}
	early := bufio.NewReaderSize(conn, readBuffer)
	_, _ = early.Peek(1) // as reading the head leaves it
	return io.ReadAll(&chunks{early: early, conn: conn})
}

func TestChunksReadTheSameHoweverTheyAreSplit(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		var wire, want []byte
		for range r.IntN(20) {
			data := bytes.Repeat([]byte("0\r\n\r\na"), 1000)[:1+r.IntN(5000)>>r.IntN(12)]
			size := []string{"%x", "%X", "%08x", "%x;name=value", "%x "}[r.IntN(5)]
			wire, want = fmt.Appendf(wire, size+"\r\n%s\r\n", len(data), data), append(want, data...)
		}
		wire = append(wire, []string{"0\r\n\r\n", "000\r\nOne: 1\r\nTwo: 2\r\n\r\n"}[r.IntN(2)]...)
		if got, err := unchunk(wire, seed); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("seed %d: %d bytes of %d, %v", seed, len(got), len(want), err)
		}
		if got, err := unchunk(append(wire, "\r\nstray"...), seed); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("seed %d, with bytes after the end: %d bytes of %d, %v", seed, len(got), len(want), err)
		}
		if got, err := unchunk(wire[:r.IntN(len(wire))], seed); !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.HasPrefix(want, got) {
			t.Fatalf("seed %d, cut short: %d bytes, %v", seed, len(got), err)
		}
	}
}

func TestMalformedChunksAreRefused(t *testing.T) {
	for _, wire := range []string{
		"\r\n", "x\r\n", "-1\r\n", "1g\r\na\r\n", "1\r\nab\r\n0\r\n\r\n", "ffffffffffffffff1\r\na",
		"1;" + strings.Repeat("x", maxLine) + "\r\n", "0\r\n" + strings.Repeat("A: b\r\n", maxLine),
	} {
		if _, err := unchunk([]byte(wire), 0); !errors.Is(err, errFraming) {
			t.Errorf("%.30q: got %v", wire, err)
		}
	}
}

func FuzzChunksAgreeWithNetHTTP(f *testing.F) {
	f.Add([]byte("5\r\nHello\r\nA;x\r\n0123456789\r\n0\r\n\r\n"), uint64(1))
	f.Fuzz(func(t *testing.T, wire []byte, seed uint64) {
		got, err := unchunk(wire, seed)
		want, theirs := io.ReadAll(httputil.NewChunkedReader(bytes.NewReader(wire)))
		if err == nil && theirs == nil && !bytes.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
