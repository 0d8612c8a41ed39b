package driver

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A logLine is a line of an engine's log, without what its logger put in front.
type logLine struct {
	// process names the process that wrote it, if the log tells.
	process string
	// routine is true if it was logged below the level of an error.
	routine bool
	text    string
}

// linePrefix matches vLLM's "(EngineCore pid=7) ERROR 01-02 10:00:00 [core.py:9] ", and PyTorch's "[rank0]: ".
var linePrefix = regexp.MustCompile(`^(?:\(([\w:]+) pid=\d+\) )*(\[rank\d+\]: ?)?(?:(DEBUG|INFO|WARNING|ERROR|CRITICAL) [\d-]+ [\d:]+ \[[^\]]*\] ?)?`)

func parseLogLine(line string) logLine {
	prefix := linePrefix.FindStringSubmatch(line)
	level := prefix[3]
	return logLine{process: prefix[1] + prefix[2], routine: level == "DEBUG" || level == "INFO" || level == "WARNING", text: line[len(prefix[0]):]}
}

// An exception is one that a Python process logged.
type exception struct {
	// text is its class and its message.
	text string
	// place is the file and line at which it was raised, if the log tells.
	place string
}

var (
	exceptionLine = regexp.MustCompile(`^(\w+\.)*[A-Z]\w*(Error|Exception)(: .*)?$|^(Exception|StopIteration)(: .*)?$`)
	frameLine     = regexp.MustCompile(`^\s+File "([^"]+)", line (\d+)`)
	chainLine     = regexp.MustCompile(`^(During handling of the above exception|The above exception was the direct cause)`)
	// messageFollows matches the first line of an exception that has its reason on the next.
	messageFollows = regexp.MustCompile(`validation errors? for \w+$|:$`)
	// pointsElsewhere matches the exceptions with which one process reports that another has failed.
	pointsElsewhere = regexp.MustCompile(`(?i)see (root cause above|stack trace)|EngineDeadError|Worker proc .* died unexpectedly|^EOFError$`)
)

// A traceback is a chain of exceptions of one process, each raised while it handled the one before.
type traceback struct {
	process    string
	exceptions []exception
}

// A tracebackReader follows the lines of one process, since those of several are mixed in the log.
type tracebackReader struct {
	current *traceback
	place   string
	// chained is true if the next exception continues the current traceback.
	chained bool
	// unfinished is true if the next line belongs to the last exception's message.
	unfinished bool
}

// readTracebacks returns the tracebacks in a log, in the order in which they began to fail.
func readTracebacks(lines []logLine) []*traceback {
	var all []*traceback
	readers := map[string]*tracebackReader{}
	for _, line := range lines {
		if readers[line.process] == nil {
			readers[line.process] = &tracebackReader{}
		}
		if begun := readers[line.process].read(line); begun != nil {
			all = append(all, begun)
		}
	}
	return all
}

// read takes one line, and returns the traceback that it begins, if it does.
func (r *tracebackReader) read(line logLine) (begun *traceback) {
	text := strings.TrimSpace(line.text)
	frame := frameLine.FindStringSubmatch(line.text)
	switch {
	case text == "":
	case r.unfinished:
		last := &r.current.exceptions[len(r.current.exceptions)-1]
		last.text += " " + text
		// Pydantic names a field on one line, and gives its indented reason on the next.
		r.unfinished = !strings.Contains(text, " ") && text == line.text
	case frame != nil:
		r.place = path.Base(frame[1]) + ":" + frame[2]
	case chainLine.MatchString(text):
		r.chained = r.current != nil
	case exceptionLine.MatchString(line.text):
		if !r.chained {
			r.current = &traceback{process: line.process}
			begun = r.current
		}
		r.current.exceptions = append(r.current.exceptions, exception{text: text, place: r.place})
		*r = tracebackReader{current: r.current, unfinished: messageFollows.MatchString(text)}
	}
	return begun
}

// causes returns the exceptions that say what went wrong, the last raised first, since that one explains best.
func (t *traceback) causes() []exception {
	causes := slices.DeleteFunc(slices.Clone(t.exceptions), func(e exception) bool { return pointsElsewhere.MatchString(e.text) })
	slices.Reverse(causes)
	return causes
}

// apiServer is the process of vLLM that the others report to.
const apiServer = "APIServer"

// rootCauses returns the causes of the traceback that ended an engine. When one of vLLM's
// workers fails, the processes above it fail in turn, so the first of their tracebacks is
// the root. The top process also logs errors that it survives, so of its own only the last counts.
// Where the log does not name the processes, the last traceback with a cause counts.
func rootCauses(tracebacks []*traceback) []exception {
	for _, t := range tracebacks {
		if causes := t.causes(); t.process != "" && t.process != apiServer && len(causes) > 0 {
			return causes
		}
	}
	for i, t := range slices.Backward(tracebacks) {
		if causes := t.causes(); len(causes) > 0 && (i == len(tracebacks)-1 || t.process == "") {
			return causes
		}
	}
	return nil
}

// MayExplainExit reports whether a line of a log is worth keeping for Diagnose after many more have followed it.
func MayExplainExit(line string) bool {
	parsed := parseLogLine(line)
	return !parsed.routine && exceptionLine.MatchString(parsed.text)
}
