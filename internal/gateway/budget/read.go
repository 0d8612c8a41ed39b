package budget

import (
	"errors"
	"io"

	pool "github.com/libp2p/go-buffer-pool"
)

// ErrTooLarge says that a source holds more than its reader's limit.
var ErrTooLarge = errors.New("the data is over the size limit")

// A buffer starts at firstBuffer, goes to usualBuffer, which holds an agent's turn, and then doubles.
const (
	firstBuffer = 16 << 10
	usualBuffer = 256 << 10
)

// NextSize is the size of the buffer that replaces a full one of size bytes.
func NextSize(size int) int {
	if size == 0 {
		return firstBuffer
	}
	return max(usualBuffer, 2*size)
}

// ReadAll reads a source of up to limit bytes, and reserves memory only as they arrive.
// The caller gives the buffer to Recycle when it is done with it.
func (r *Reservation) ReadAll(source io.Reader, limit int) ([]byte, error) {
	var data []byte
	size := 0 // This is how much of data's capacity is reserved.
	for {
		var err error
		switch {
		case len(data) == limit:
			err = expectEnd(source)
		case len(data) == size:
			size = min(NextSize(size), limit)
			data, err = r.grow(data, size)
		default:
			var n int
			n, err = source.Read(data[len(data):size])
			data = data[:len(data)+n]
		}
		if err == io.EOF { //nolint:errorlint // A reader's end is this very value; one that wraps it is a failure.
			return data, r.Resize(int64(len(data)))
		}
		if err != nil {
			Recycle(data)
			return nil, err
		}
	}
}

func (r *Reservation) grow(data []byte, size int) ([]byte, error) {
	if err := r.Resize(max(r.size, int64(size))); err != nil {
		return data, err
	}
	larger := append(pool.Get(size)[:0], data...)
	Recycle(data)
	return larger, nil
}

// expectEnd returns io.EOF if the source has ended.
func expectEnd(source io.Reader) error {
	var next [1]byte
	if _, err := io.ReadFull(source, next[:]); err != nil {
		return err
	}
	return ErrTooLarge
}

// Recycle returns a buffer to the pool. It clears the buffer first, so that no
// prompt lingers, and so that a span which is used too late shows in any test.
func Recycle(data []byte) {
	clear(data)
	pool.Put(data)
}
