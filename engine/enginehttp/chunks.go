package enginehttp

import (
	"bufio"
	"errors"
	"io"
)

var errFraming = errors.New("malformed chunked encoding")

// maxLine bounds a chunk's size line, and the trailer.
const maxLine = 4 << 10

// chunks reads a chunked body straight into its caller's buffer, and returns after
// one read of the connection. An engine sends a chunk for each token, and net/http
// would take each through a second buffer and four layers.
type chunks struct {
	early   *bufio.Reader // has what came with the head; nil once that is read
	conn    io.Reader
	state   chunkState
	left    int  // of the chunk's data, or its size so far
	line    int  // the bytes of framing since the last data
	surplus bool // bytes came after the end, so the connection is of no more use
}

type chunkState uint8

const (
	beforeSize chunkState = iota
	inSize
	afterSize
	inData
	afterData
	beforeTrailer // a line of it, or the blank line that ends the body
	inTrailer
	ended
)

func (c *chunks) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 && c.state != ended {
		if c.early != nil && c.early.Buffered() > 0 {
			n, err = c.early.Read(p)
		} else {
			c.early = nil
			n, err = c.conn.Read(p)
		}
		var framing error
		if n, framing = c.strip(p[:n]); framing != nil {
			return n, framing
		}
	}
	switch {
	case c.state == ended:
		return n, io.EOF
	case errors.Is(err, io.EOF):
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}

// strip moves the data in p to its front, and returns how much there is.
func (c *chunks) strip(p []byte) (n int, err error) {
	for rest := p; len(rest) > 0; {
		if c.surplus = c.state == ended; c.surplus {
			break
		} else if c.state != inData {
			if c.line++; c.line > maxLine || !c.frame(rest[0]) {
				return n, errFraming
			}
			rest = rest[1:]
			continue
		}
		moved := copy(p[n:], rest[:min(c.left, len(rest))])
		if n, rest, c.left = n+moved, rest[moved:], c.left-moved; c.left == 0 {
			c.state, c.line = afterData, 0
		}
	}
	return n, nil
}

// frame takes one byte that is not data, and reports whether it can stand there.
func (c *chunks) frame(b byte) bool {
	switch c.state {
	case beforeSize, inSize:
		if digit, ok := hexDigit(b); ok {
			c.state, c.left = inSize, c.left<<4|digit
			return c.left < 1<<40
		} else if c.state == beforeSize || b != '\r' && b != '\n' && b != ';' && b != ' ' && b != '\t' {
			return false
		}
		fallthrough
	case afterSize:
		if c.state = afterSize; b == '\n' && c.left > 0 {
			c.state = inData
		} else if b == '\n' {
			c.state = beforeTrailer
		}
	case afterData:
		if b == '\n' {
			c.state = beforeSize
		}
		return b == '\r' || b == '\n'
	case beforeTrailer:
		if b == '\n' {
			c.state = ended
		} else if b != '\r' {
			c.state = inTrailer
		}
	case inTrailer:
		if b == '\n' {
			c.state = beforeTrailer
		}
	default:
		return false
	}
	return true
}

func hexDigit(b byte) (int, bool) {
	if letter := b | 0x20; letter >= 'a' && letter <= 'f' {
		return int(letter-'a') + 10, true
	}
	return int(b - '0'), b-'0' < 10
}
