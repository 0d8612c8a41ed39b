package mend

// codeTracker follows Markdown far enough to know whether a point in it is within code or a quotation.
type codeTracker struct {
	// run is the marks that the text ends in, and fence the ones that opened the code block that it is in.
	run, fence marks
	// inline is how many backticks opened the code that the line is in.
	inline int
	// lineBegun is true once the line has something other than indentation.
	lineBegun bool
	// fenceOnLine is true if the fence was opened on this line.
	fenceOnLine bool
	quoted      bool
}

// marks is a run of backticks or of tildes.
type marks struct {
	mark      byte
	length    int
	opensLine bool
}

// step reads the text's next byte.
func (t *codeTracker) step(b byte) {
	if t.run.length > 0 && b != t.run.mark {
		t.endRun()
	}
	switch b {
	case ' ', '\t', '\r':
		return
	case '\n':
		*t = codeTracker{fence: t.fence}
		return
	case '`', '~':
		if t.run.length == 0 {
			t.run = marks{mark: b, opensLine: !t.lineBegun}
		}
		t.run.length++
	case '>':
		t.quoted = t.quoted || !t.lineBegun
	}
	t.lineBegun = true
}

func (t *codeTracker) endRun() {
	const shortestFence = 3
	run := t.run
	t.run = marks{}
	switch {
	case t.fence.length > 0:
		if run.mark == t.fence.mark && run.length >= t.fence.length && (run.opensLine || t.fenceOnLine) {
			t.fence = marks{}
		}
	case run.length >= shortestFence && t.inline == 0 && (run.opensLine || run.mark == '`'):
		t.fence = run
		t.fenceOnLine = true
	case run.mark != '`':
	case t.inline == 0:
		t.inline = run.length
	case t.inline == run.length:
		t.inline = 0
	}
}

// inExample reports whether what comes next is code or a quotation. That must be neither a backtick nor a tilde.
func (t *codeTracker) inExample() bool {
	if t.run.length > 0 {
		t.endRun()
	}
	return t.fence.length > 0 || t.inline > 0 || t.quoted
}
