package dialect

import (
	"bytes"
	"encoding/base64"
	"image"
	"slices"
	"strings"

	"launchpad/internal/dialect/span"
)

// OmitNotice is the format of the notice that goes with a StandIn.
const OmitNotice = "%s left out: the model cannot read it"

const noFetching = "content by URL or file id is not supported; send the data itself, in base64"

// An engine decodes an image whole before it scales it down, and a small file can hold a vast one.
const (
	maxImagePixels = 64_000_000
	maxImageSide   = 32_000
)

// IsSafeImageSize reports whether an engine may be sent an image of that size.
func IsSafeImageSize(size image.Config) bool {
	return min(size.Width, size.Height) >= 1 && max(size.Width, size.Height) <= maxImageSide && size.Width*size.Height <= maxImagePixels
}

// StandIn is the note that a model reads in place of something that it cannot.
func StandIn(what string) Part {
	return Part{Text: span.Escape("[" + printable(what) + " left out: this model cannot read it]")}
}

// Omit returns a StandIn, and tells the client of it.
func (r *Reading) Omit(what string) Part {
	r.Notice(OmitNotice, what)
	return StandIn(what)
}

// RefuseFetch refuses content that an engine would have to fetch.
func (r *Reading) RefuseFetch(v span.Value) { r.Untranslatable(v, noFetching) }

// Image returns an image given as its media type and base64.
func (r *Reading) Image(v span.Value, mediaType string, data span.Text) Part {
	r.AddPieces(v, piecesPerImage)
	switch mediaType {
	case "image/png", "image/jpeg", "image/jpg", "image/gif", "image/webp", "image/bmp":
	default:
		r.Fail(v, "the media type %q is not supported; send PNG, JPEG, GIF, WebP or BMP", mediaType)
	}
	return Part{Kind: ImagePart, Type: span.Text(mediaType), Text: data}
}

// ImageURL returns an image given as a data: URL, or as a link for a provider to fetch.
func (r *Reading) ImageURL(url, detail span.Value) Part {
	image := Part{Kind: LinkPart, Text: url.Text()}
	if bytes.HasPrefix(image.Text, []byte("http:")) || bytes.HasPrefix(image.Text, []byte("https:")) {
		keepFirstError(&r.Linked, url, noFetching, nil)
	} else {
		mediaType, data := r.dataURL(url)
		image = r.Image(url, mediaType, data)
	}
	image.Detail = r.Want(detail, span.String).Text()
	return image
}

func (r *Reading) dataURL(url span.Value) (mediaType string, data span.Text) {
	written, data, _ := bytes.Cut(url.Text(), []byte(","))
	head := strings.ToLower(string(span.Text(written).Keyword()))
	head, isData := strings.CutPrefix(head, "data:")
	if !isData || !strings.HasSuffix(head, ";base64") {
		r.RefuseFetch(url)
	}
	mediaType, _, _ = strings.Cut(head, ";")
	return mediaType, data
}

// AppendFile appends the parts for a file in one of the OpenAI dialects. Its
// data is base64 or a data: URL. file is block itself, or a member of it.
func (r *Reading) AppendFile(parts []Part, block, file span.Value) []Part {
	const pdfSignature = "JVBERi0" // This is "%PDF-" in base64.
	data := r.Want(file.Get("file_data"), span.String)
	if !data.Set() {
		r.RefuseFetch(file)
	}
	mediaType := ""
	encoded := data.Text()
	if bytes.HasPrefix(encoded, []byte(pdfSignature)) {
		mediaType = "application/pdf"
	}
	if hasScheme := bytes.ContainsRune(encoded[:min(len(encoded), 8)], ':'); hasScheme {
		mediaType, encoded = r.dataURL(data)
	}
	return r.AppendDocument(parts, file, r.Text(file, "filename"), func(parts []Part) []Part {
		return append(parts, r.MediaPart(block, r.Attachment(data, mediaType, encoded)))
	})
}

// Attachment returns base64 data as text, an image or a PDF if it is one, and otherwise a stand-in.
func (r *Reading) Attachment(v span.Value, mediaType string, data span.Text) Part {
	switch {
	case strings.HasPrefix(mediaType, "image/"):
		return r.Image(v, mediaType, data)
	case mediaType == "application/pdf":
		return Part{Kind: PDFPart, Text: data}
	case strings.HasPrefix(mediaType, "text/"), mediaType == "application/json":
		return Part{Text: r.textFile(v, data)}
	}
	return r.Omit(strings.TrimSpace(mediaType + " document"))
}

func (r *Reading) textFile(v span.Value, data span.Text) span.Text {
	text, err := base64.StdEncoding.AppendDecode(nil, data.Decoded())
	if err != nil {
		r.Fail(v, "is not valid base64")
		return nil
	}
	text, err = span.RepairUTF8(text)
	if err != nil {
		r.Fail(v, "is not text: it has %v", err)
		return nil
	}
	length := span.EscapedLen(text)
	if !r.Expand(v, length) {
		return nil
	}
	return span.AppendEscaped(make([]byte, 0, length), text)
}

var (
	documentStart = span.Text("<document>")
	documentEnd   = span.Text("</document>")
)

// AppendDocument appends the document v, between tags that set it apart from
// the prompt around it. appendContent appends what it holds, whose spans are Quoted.
func (r *Reading) AppendDocument(parts []Part, v span.Value, title span.Text, appendContent func([]Part) []Part) []Part {
	const extraParts = 3 // These are the two tags, and a source or a context.
	r.AddPieces(v, extraParts)
	start := documentStart
	if len(title) > 0 {
		start = slices.Concat(start, span.Text(`\n<title>`), title, span.Text("</title>"))
	}
	first := len(parts)
	parts = append(parts, Part{Text: start})

	outer := r.Place
	r.Place.Quoted = true
	parts = appendContent(parts)
	r.Place = outer

	if last := len(parts) - 1; parts[last].Kind == PDFPart {
		r.notePreface(parts[first:last])
	}
	return append(parts, Part{Text: documentEnd})
}

// notePreface gives the span of the PDF that was just read the texts before it in its block, which an edit replaces whole.
func (r *Reading) notePreface(texts []Part) {
	pdf := r.locations[len(r.locations)-1].media
	if pdf.Detail != nil { // The PDF is within another document.
		return
	}
	for _, p := range texts {
		pdf.Detail = append(append(pdf.Detail, p.Text...), `\n\n`...)
	}
}

// AsDocument returns the text that stands for a PDF's span: the content, within the document's tags and after its title.
func (s Span) AsDocument(content string) string {
	return s.Detail.String() + content + "\n\n" + string(documentEnd)
}
