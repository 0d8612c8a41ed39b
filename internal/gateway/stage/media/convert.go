package media

import (
	"bytes"
	"context"
	"encoding/base64"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"

	_ "golang.org/x/image/bmp" // likewise
	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // likewise

	"launchpad/internal/base/repair"
)

const (
	// maxConvertedPixels is the largest image that is decoded, a little more than a 6K screen.
	maxConvertedPixels = 24_000_000
	// bytesPerPixel is the memory that decoding and encoding take together.
	bytesPerPixel = 12
	// shrunkSide is the longest side of an image that had to be made smaller. Providers scale to about that themselves.
	shrunkSide = 2000
	// maxPNGBytes is the size past which an image is a photograph, and goes as JPEG.
	maxPNGBytes = 2 << 20
)

// convert returns the image as PNG or JPEG, within a model's limits. It gives the same bytes every time.
func (s *Stage) convert(ctx context.Context, p picture, model Abilities) (result, error) {
	pixels := p.Width * p.Height
	if pixels < 1 || max(p.Width, p.Height) > maxConvertedPixels || pixels > maxConvertedPixels {
		return leftOut(p.span, brokenImage), nil
	}
	if err := s.Store.converting.Acquire(ctx, 1); err != nil {
		return result{}, err
	}
	defer s.Store.converting.Release(1)
	release, err := s.Reserve(pixels*bytesPerPixel + len(p.span.Text))
	if err != nil {
		return result{}, err
	}
	defer release()

	decoded, ok := decode(p)
	if !ok {
		return leftOut(p.span, brokenImage), nil
	}
	made, err := encode(decoded)
	if err == nil && !model.hasRoomFor(p.Config, len(made.text)) {
		return encode(shrink(decoded))
	}
	return made, err
}

// decode reads the first frame of an image. It runs outside the request's goroutine, where a decoder's panic would end the daemon.
func decode(p picture) (decoded image.Image, ok bool) {
	defer func() { _ = recover() }() // ok is still false after a panic.
	decoded, _, err := image.Decode(content(p.span))
	return decoded, err == nil
}

func encode(decoded image.Image) (result, error) {
	var file bytes.Buffer
	imageType := "image/png"
	flat := onWhite(decoded)
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, flat)
	if err == nil && file.Len() > maxPNGBytes {
		file.Reset()
		imageType = "image/jpeg"
		err = jpeg.Encode(&file, flat, &jpeg.Options{Quality: 90})
	}
	return result{text: base64.StdEncoding.EncodeToString(file.Bytes()), imageType: imageType, repair: repair.ImageConverted}, err
}

// onWhite gives an image eight bits a channel and a white background. Servers drop transparency, and black text would vanish with it.
func onWhite(decoded image.Image) *image.RGBA {
	flat := image.NewRGBA(decoded.Bounds())
	draw.Draw(flat, flat.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(flat, flat.Bounds(), decoded, flat.Bounds().Min, draw.Over)
	return flat
}

func shrink(decoded image.Image) image.Image {
	size := decoded.Bounds().Size()
	longest := max(size.X, size.Y, shrunkSide)
	small := image.NewRGBA(image.Rect(0, 0, max(1, size.X*shrunkSide/longest), max(1, size.Y*shrunkSide/longest)))
	draw.ApproxBiLinear.Scale(small, small.Bounds(), decoded, decoded.Bounds(), draw.Src, nil)
	return small
}
