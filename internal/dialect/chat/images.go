package chat

import (
	"bytes"
	"encoding/base64"
	"image"
	_ "image/gif"  // for image.DecodeConfig
	_ "image/jpeg" // likewise
	_ "image/png"  // likewise
	"io"
	"regexp"

	_ "golang.org/x/image/bmp"  // likewise
	_ "golang.org/x/image/webp" // likewise

	"launchpad/internal/dialect"
)

// unsafeImage is what the model and the client are told was left out. A refusal
// would end the conversation, since every later turn holds the same image.
const unsafeImage = "broken or oversized image"

// isUnsafeImage reports whether a part is an image that could take an engine's
// memory. Engines go by the content and not by the stated media type, and so does this.
func isUnsafeImage(p dialect.Part) bool {
	if p.Kind != dialect.ImagePart {
		return false
	}
	encoded := p.Text.Decoded()
	open := func() io.Reader { return base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded)) }
	size, _, err := image.DecodeConfig(open())
	if err == nil {
		return !dialect.IsSafeImageSize(size)
	}
	// Its size is not known. It may go only if no engine would take it for an image either.
	head := make([]byte, 16)
	n, err := io.ReadFull(open(), head)
	if err != nil {
		return len(encoded) > 2*len(head) // laxer decoders read past what is not base64
	}
	return otherImage.MatchString(latin1(head[:n]))
}

// otherImage matches the start of what an engine may decode though Go cannot: PNG
// with a bad checksum, other variants of our formats, TGA, PNM, PSD, HDR, PIC and TIFF.
var otherImage = regexp.MustCompile(`(?s)^(\x89PNG.{8}(IHDR|CgBI)|\xff+\xd8|GIF8|BM|RIFF|.[\x00\x01][\x01-\x03\x09-\x0b]|P[1-7]|8BPS|#\?|S\x80|II|MM)`)

// latin1 makes a character of each byte, so that a pattern can match them.
func latin1(data []byte) string {
	characters := make([]rune, len(data))
	for i, b := range data {
		characters[i] = rune(b)
	}
	return string(characters)
}
