package mend

// callFinder finds the calls in which a text ends. Markup that more text follows,
// or that lies in code or a quotation, is an example and stays text.
type callFinder struct {
	// tools is nil if no calls are looked for.
	tools *toolSet
	// takesBare is true while the text may turn out to be nothing but a call with no markup around it.
	takesBare bool
	code      codeTracker

	// held starts with what may be a call.
	held []byte
	// nextParse is the length at which held is parsed again. It grows in steps, so a long call is parsed only a few times.
	nextParse int
	// released is reused for what write returns.
	released []byte
}

func (f *callFinder) isHolding() bool { return len(f.held) > 0 }

// write returns the text that is certainly no call. The result lasts until the next write.
func (f *callFinder) write(text []byte) []byte {
	if f.tools == nil {
		return text
	}
	f.held = append(f.held, text...)
	if len(f.held) < f.nextParse {
		return nil
	}
	start, _ := f.scan(false)
	f.released = append(reuse(f.released), f.held[:start]...)
	f.held = append(f.held[:0], f.held[start:]...)
	const shortText = 256
	f.nextParse = len(f.held) + max(0, len(f.held)-shortText)/8
	return f.released
}

// finish returns what was held. With recoverCalls set, the calls in which it ends are returned apart.
func (f *callFinder) finish(recoverCalls bool) (text []byte, calls []foundCall) {
	text = f.held
	if recoverCalls {
		var start int
		start, calls = f.scan(true)
		if calls != nil {
			text = text[:start]
		}
	}
	f.held = nil
	f.nextParse = 0
	return text, calls
}

// scan returns the offset in held from which the rest is calls, or may still become calls.
func (f *callFinder) scan(isFinal bool) (start int, calls []foundCall) {
	for start < len(f.held) {
		end := start + 1
		if b := f.held[start]; mayOpenCall(b) && !f.code.inExample() {
			p := markupParser{cursor: cursor{text: f.held[start:]}, tools: f.tools, isFinal: isFinal}
			if p.readToEnd(f.takesBare) {
				return start, p.calls
			}
			if p.ranOut {
				return start, nil
			}
			end = start + max(1, p.at)
		}
		for _, b := range f.held[start:end] {
			f.code.step(b)
			f.takesBare = f.takesBare && isSpace(b)
		}
		start = end
	}
	return start, nil
}

func mayOpenCall(b byte) bool { return b == '<' || b == '[' || b == '{' }
