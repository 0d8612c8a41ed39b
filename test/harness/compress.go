package harness

import (
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Compress encodes a body as "gzip" or "zstd". Any other encoding leaves it as it is.
func Compress(encoding, body string) string {
	switch encoding {
	case "gzip":
		var packed strings.Builder
		zipper := gzip.NewWriter(&packed)
		_, _ = zipper.Write([]byte(body)) // A Builder takes every write.
		_ = zipper.Close()
		return packed.String()
	case "zstd":
		encoder, _ := zstd.NewWriter(nil) // Only an option can be refused.
		return string(encoder.EncodeAll([]byte(body), nil))
	default:
		return body
	}
}

// WideZstd returns a zstd frame, in two parts, that declares a window of 32 MiB for a body of under 128 KiB.
// An encoder would choose a window that fits the body, so the frame is written by hand (RFC 8878, section 3.1.1).
func WideZstd(body string) (first, second string) {
	const header = "\x28\xb5\x2f\xfd\x00\x78"
	rawBlock := func(data string, isLast int) string {
		head := len(data)<<3 | isLast
		return string([]byte{byte(head), byte(head >> 8), byte(head >> 16)}) + data
	}
	half := len(body) / 2
	return header + rawBlock(body[:half], 0), rawBlock(body[half:], 1)
}
