// Package pdftext extracts the text of a PDF with PDFium. That runs in a child process,
// so the daemon holds none of its memory, and can stop it whatever the PDF makes it do.
package pdftext

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"

	"launchpad/internal/base/childenv"
)

// These limit what is read of one PDF.
const (
	MaxPages     = 600
	MaxTextBytes = 1 << 20
	TimeLimit    = 30 * time.Second
)

// startLimit bounds the loading of PDFium, which is compiled on its first use.
const startLimit = 3 * time.Minute

// lowPriority keeps a hard PDF from slowing the daemon and the engines. It applies only once
// PDFium has loaded, since on a busy box the compiler would never finish at this priority.
const lowPriority = 10

// Problem says why nothing of a PDF could be read. It completes the sentence "This PDF".
type Problem string

// These are the problems.
const (
	Locked  Problem = "needs a password"
	Damaged Problem = "is damaged, or is not a PDF"
	TooHard Problem = "needs more time or memory than is allowed"
)

// Document is what was read of a PDF.
type Document struct {
	// Pages holds the text of the first pages: of all, unless a limit was reached.
	Pages     []string
	PageCount int
	Problem   Problem
}

// Reader runs the child.
type Reader struct {
	// Command starts a process that calls RunChild.
	Command []string
}

// Read returns an error only for a failure that is not the PDF's, and so may pass.
func (r Reader) Read(ctx context.Context, pdf io.Reader) (Document, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	var complaint bytes.Buffer
	child := exec.CommandContext(running, r.Command[0], r.Command[1:]...)
	child.Env = childenv.Inherited()
	child.Stdin = pdf
	child.Stderr = &complaint
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, err := child.StdoutPipe()
	if err != nil {
		return Document{}, err
	}
	if err := child.Start(); err != nil {
		return Document{}, fmt.Errorf("start the PDF reader: %w", err)
	}

	limit := time.AfterFunc(startLimit, stop)
	defer limit.Stop()
	document, started := readReports(output, func() {
		limit.Reset(TimeLimit)
		_ = syscall.Setpriority(syscall.PRIO_PGRP, child.Process.Pid, lowPriority) // The child may have ended already.
	})
	stop()
	exit := child.Wait()
	switch {
	case ctx.Err() != nil:
		return Document{}, ctx.Err()
	case !started:
		return Document{}, fmt.Errorf("the PDF reader did not start (%w): %.300s", exit, bytes.TrimSpace(complaint.Bytes()))
	case document.Problem == "" && len(document.Pages) == 0:
		document.Problem = TooHard
	}
	return document, nil
}

// readReports reads the child's output until that ends, in whatever way.
func readReports(output io.Reader, onStart func()) (document Document, started bool) {
	reports := json.NewDecoder(output)
	for {
		var next report
		if reports.Decode(&next) != nil {
			return document, started
		}
		switch {
		case next.Started:
			started = true
			onStart()
		case next.Text != nil:
			document.Pages = append(document.Pages, *next.Text)
		default:
			document.PageCount = next.Pages
			document.Problem = next.Problem
		}
	}
}
