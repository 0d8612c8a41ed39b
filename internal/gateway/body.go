package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	pool "github.com/libp2p/go-buffer-pool"

	"launchpad/internal/dialect"
)

const (
	// maxBodyBytes bounds a request body, both as sent and once decompressed.
	maxBodyBytes = 32 << 20
	uploadLimit  = 5 * time.Minute
)

var errTooLarge = &dialect.Error{Status: http.StatusRequestEntityTooLarge, Message: "the request body is too large: the limit is 32 MB"}

// readBody returns a buffer from the pool.
func readBody(w http.ResponseWriter, r *http.Request, room *room) ([]byte, error) {
	if r.ContentLength > maxBodyBytes {
		return nil, errTooLarge
	}
	if err := room.resize(max(r.ContentLength, 0)); err != nil {
		return nil, err
	}
	conn := http.NewResponseController(w)
	_ = conn.SetReadDeadline(time.Now().Add(uploadLimit))    // a writer without deadlines is no connection
	defer func() { _ = conn.SetReadDeadline(time.Time{}) }() // or it would cancel a long answer

	source, err := decompress(r.Header.Get("Content-Encoding"), io.LimitReader(r.Body, maxBodyBytes+1))
	if err != nil {
		return nil, err
	}
	defer source.Close()
	body := bytes.NewBuffer(pool.Get(int(room.size) + bytes.MinRead)[:0])
	room.source = io.LimitReader(source, maxBodyBytes+1)
	switch _, err := body.ReadFrom(room); {
	case errors.Is(err, errNoRoom):
		return nil, err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, &dialect.Error{Status: http.StatusRequestTimeout, Message: fmt.Sprintf("the request body did not arrive within %s", uploadLimit)}
	case err != nil:
		return nil, unreadable(err)
	case body.Len() > maxBodyBytes:
		return nil, errTooLarge
	}
	return body.Bytes(), nil
}

func decompress(encoding string, body io.Reader) (io.ReadCloser, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return io.NopCloser(body), nil
	case "gzip":
		r, err := gzip.NewReader(body)
		if err != nil {
			return nil, unreadable(err)
		}
		return r, nil
	case "zstd":
		r, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxBodyBytes))
		if err != nil {
			return nil, unreadable(err)
		}
		return r.IOReadCloser(), nil
	}
	return nil, &dialect.Error{Status: http.StatusUnsupportedMediaType, Message: fmt.Sprintf("Content-Encoding %.40q is not supported; use gzip, zstd or none", encoding)}
}

func unreadable(cause error) error {
	return &dialect.Error{Status: http.StatusBadRequest, Message: "the request body could not be read: " + cause.Error()}
}

// refuseUnread refuses a request whose body may still be arriving. Most clients
// read no answer until they have sent it all, and would see only a broken
// connection, so the rest is discarded for a moment after the refusal is sent.
func refuseUnread(w http.ResponseWriter, r *http.Request, codec dialect.Codec, err error) {
	conn := http.NewResponseController(w)
	_ = conn.EnableFullDuplex()
	w.Header().Set("Connection", "close")
	refuse(w, codec, err)
	if conn.Flush() == nil && conn.SetReadDeadline(time.Now().Add(5*time.Second)) == nil {
		_, _ = io.CopyN(io.Discard, r.Body, 8*maxBodyBytes)
	}
}
