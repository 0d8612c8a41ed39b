package dialect

import (
	"bytes"
	"encoding/base64"
	"strings"

	"launchpad/internal/dialect/span"
)

// File returns a file part of the OpenAI dialects, whose data is base64 or a data: URL.
func (r *Reading) File(file span.Value) []Part {
	data := r.Want(file.Get("file_data"), span.String)
	if !data.Set() {
		r.RefuseFetch(file)
	}
	mediaType, encoded := "", data.Text()
	if bytes.HasPrefix(encoded, []byte("JVBERi0")) { // "%PDF-"
		mediaType = "application/pdf"
	}
	if strings.Contains(string(encoded[:min(len(encoded), 8)]), ":") {
		mediaType, encoded = r.dataURL(data)
	}
	return Document(r.Text(file, "filename"), r.Attachment(data, mediaType, encoded))
}

// Attachment returns base64 data as text, an image or a PDF if it is one, and otherwise a stand-in.
func (r *Reading) Attachment(v span.Value, mediaType string, data span.Text) Part {
	switch {
	case strings.HasPrefix(mediaType, "image/"):
		return r.Image(v, mediaType, data)
	case mediaType == "application/pdf":
		return Part{Kind: PDFPart, Text: data}
	case strings.HasPrefix(mediaType, "text/"), mediaType == "application/json":
		text, err := base64.StdEncoding.AppendDecode(nil, data.Decoded())
		if err != nil {
			r.Fail(v, "is not valid base64")
		}
		return Part{Text: span.Escape(string(text))}
	}
	return r.Omit(strings.TrimSpace(mediaType + " document"))
}

// Document returns content between tags that set it apart from the prompt around it.
func Document(title span.Text, content ...Part) []Part {
	open := span.Text("<document>")
	if len(title) > 0 {
		open = append(append(append(open, `\n<title>`...), title...), "</title>"...)
	}
	return append(append([]Part{{Text: open}}, content...), Part{Text: span.Text("</document>")})
}
