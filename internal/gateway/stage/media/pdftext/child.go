package pdftext

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// ChildCommand is the hidden command with which the daemon runs RunChild.
const ChildCommand = "pdf-text"

const (
	// sandboxBytes is the memory that PDFium has, the PDF itself included.
	sandboxBytes  = 256 << 20
	wasmPageBytes = 64 << 10
)

// A report is one line of the child's output. It sends a start, and then either a problem or the count and each page.
type report struct {
	// Started says that PDFium has loaded, so that any later failure is the PDF's.
	Started bool    `json:"started,omitempty"`
	Problem Problem `json:"problem,omitempty"`
	Pages   int     `json:"pages,omitempty"`
	Text    *string `json:"text,omitempty"`
}

// RunChild reads a PDF from in, and reports its text to out. It keeps PDFium's compiled code in cacheDir.
func RunChild(in io.Reader, out io.Writer, cacheDir string) error {
	debug.SetMemoryLimit(2 * sandboxBytes)
	pdf, err := io.ReadAll(in)
	if err != nil {
		return fmt.Errorf("read the PDF: %w", err)
	}
	library, err := loadPDFium(cacheDir)
	if err != nil {
		return fmt.Errorf("load PDFium: %w", err)
	}
	// The daemon stops a child that takes too long. This stops one whose daemon has died.
	time.AfterFunc(2*TimeLimit, func() { os.Exit(1) })
	reports := json.NewEncoder(out)
	if err := reports.Encode(report{Started: true}); err != nil {
		return err
	}
	document, err := library.OpenDocument(&requests.OpenDocument{File: &pdf})
	if errors.Is(err, pdfiumerrors.ErrPassword) || errors.Is(err, pdfiumerrors.ErrSecurity) {
		return reports.Encode(report{Problem: Locked})
	}
	if err != nil {
		return reports.Encode(report{Problem: Damaged})
	}
	count, err := library.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: document.Document})
	if err != nil || count.PageCount == 0 {
		return reports.Encode(report{Problem: Damaged})
	}
	if err := reports.Encode(report{Pages: count.PageCount}); err != nil {
		return err
	}
	room := MaxTextBytes
	for index := 0; index < min(count.PageCount, MaxPages) && room > 0; index++ {
		text := pageText(library, requests.Page{ByIndex: &requests.PageByIndex{Document: document.Document, Index: index}})
		text = strings.ToValidUTF8(text[:min(len(text), MaxTextBytes)], "")
		room -= len(text)
		if err := reports.Encode(report{Text: &text}); err != nil {
			return err
		}
	}
	return nil
}

// loadPDFium starts PDFium as WebAssembly, where it can reach no file and no network.
func loadPDFium(cacheDir string) (pdfium.Pdfium, error) {
	cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
	if err != nil {
		return nil, err
	}
	runtime := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithCompilationCache(cache).
		WithMemoryLimitPages(sandboxBytes / wasmPageBytes)
	pool, err := webassembly.Init(webassembly.Config{
		MaxTotal: 1, RuntimeConfig: runtime, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
	})
	if err != nil {
		return nil, err
	}
	return pool.GetInstance(startLimit)
}

// plainText undoes PDFium's line ends, and its marks for a hyphen that breaks a word.
var plainText = strings.NewReplacer("\r\n", "\n", "\x02", "", "\ufffe", "")

// pageText returns a note for a page that cannot be read, so that the others still are.
func pageText(library pdfium.Pdfium, page requests.Page) string {
	text, err := library.GetPageText(&requests.GetPageText{Page: page})
	if err != nil {
		return "[this page could not be read]"
	}
	return strings.TrimSpace(plainText.Replace(text.Text))
}
