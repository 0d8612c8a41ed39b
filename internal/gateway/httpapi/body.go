package httpapi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	pool "github.com/libp2p/go-buffer-pool"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/answer"
	"launchpad/internal/gateway/budget"
)

// maxBodyBytes bounds a request body, both as sent and once decompressed.
const maxBodyBytes = 32 << 20

// decompressors holds a function for each Content-Encoding. It reserves memory as the body grows.
var decompressors = map[string]func(compressed []byte, memory *budget.Reservation) ([]byte, error){
	"gzip": decompressGzip,
	"zstd": decompressZstd,
}

// readBody returns the decompressed body in a buffer from the pool. Memory is
// reserved for bytes as they arrive, so declaring a large body takes nothing from others.
func readBody(r *http.Request, memory *budget.Reservation) ([]byte, *dialect.Error) {
	encoding := strings.ToLower(r.Header.Get("Content-Encoding"))
	decompress := decompressors[encoding]
	switch {
	case decompress == nil && encoding != "" && encoding != "identity":
		message := fmt.Sprintf("Content-Encoding %.40q is not supported; use gzip, zstd or none", encoding)
		return nil, &dialect.Error{Status: http.StatusUnsupportedMediaType, Message: message}
	case r.ContentLength > maxBodyBytes:
		return nil, explainRead(budget.ErrTooLarge)
	case !memory.Fits(r.ContentLength):
		return nil, budget.ErrExhausted
	}

	limit := maxBodyBytes
	if r.ContentLength >= 0 {
		limit = int(r.ContentLength)
	}
	body, err := memory.ReadAll(r.Body, limit)
	if err != nil || decompress == nil {
		return body, explainRead(err)
	}
	defer budget.Recycle(body)
	plain, err := decompress(body, memory)
	return plain, explainRead(err)
}

// explainRead returns nil for nil.
func explainRead(err error) *dialect.Error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, budget.ErrExhausted):
		return budget.ErrExhausted
	case errors.Is(err, budget.ErrTooLarge):
		return &dialect.Error{Status: http.StatusRequestEntityTooLarge, Message: "the request body is too large: the limit is 32 MB"}
	case errors.Is(err, os.ErrDeadlineExceeded):
		message := fmt.Sprintf("the request body stopped arriving for %s, or took over %s in all", uploadStall, uploadLimit)
		return &dialect.Error{Status: http.StatusRequestTimeout, Message: message, RetryAfter: time.Second}
	}
	return &dialect.Error{Status: http.StatusBadRequest, Message: "the request body could not be read: " + err.Error()}
}

func decompressGzip(compressed []byte, memory *budget.Reservation) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	return memory.ReadAll(reader, maxBodyBytes)
}

// zstdDecoder decodes into a buffer that it is given, and never past that buffer's capacity.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderMaxWindow(maxBodyBytes), zstd.WithDecodeAllCapLimit(true))
})

// decompressZstd tries larger buffers until one holds the body. A streaming
// decoder would allocate whatever window the sender declares, beside the body.
func decompressZstd(compressed []byte, memory *budget.Reservation) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	for size := budget.NextSize(0); size <= maxBodyBytes; size = budget.NextSize(size) {
		if size < len(compressed) {
			continue
		}
		if err := memory.Resize(int64(size)); err != nil {
			return nil, err
		}
		buffer := pool.Get(size)
		body, err := decoder.DecodeAll(compressed, buffer[:0])
		if err == nil && len(body) <= size {
			return body, memory.Resize(int64(len(body)))
		}
		budget.Recycle(buffer)
		if err != nil && !errors.Is(err, zstd.ErrDecoderSizeExceeded) {
			return nil, err
		}
	}
	return nil, budget.ErrTooLarge
}

// refuseUnread refuses a request whose body may still be arriving. Most clients
// read no answer until they have sent it all, and would see only a broken
// connection, so the rest is discarded for a moment after the refusal is sent.
func refuseUnread(w http.ResponseWriter, r *http.Request, codec dialect.Codec, failure *dialect.Error) {
	if r.ProtoMajor > 1 { // HTTP/2 can end one upload and keep the connection.
		answer.Refuse(w, codec, failure)
		return
	}
	const discardTime, discardStep = 5 * time.Second, 64 << 10
	response := http.NewResponseController(w)
	_ = response.EnableFullDuplex()
	w.Header().Set("Connection", "close")
	answer.Refuse(w, codec, failure)
	err := response.Flush()
	for began := time.Now(); err == nil && time.Since(began) < discardTime; {
		_, err = io.CopyN(io.Discard, r.Body, discardStep)
	}
}
