// Package search lets a model search the web within one answer. A Session offers
// the model a function, takes its calls out of the answer, and adds what was found
// to the conversation. The gateway runs the searches, and pays for them.
package search

import (
	"cmp"
	"crypto/rand"
	"strings"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

const (
	// usualUses is the most searches in an answer whose client sets no limit, and mostUses bounds a client's limit.
	usualUses = 8
	mostUses  = 20
	// longestQuery is in bytes.
	longestQuery = 1000
)

// Session is the searches of one answer.
type Session struct {
	codec dialect.Codec
	Tool  dialect.WebSearch
	// uses counts the searches that the model has asked for in earlier rounds, whether or not they ran.
	uses int64
	// withdrawn is true once the model has been told that it may search no more. It then loses the function.
	withdrawn bool

	// transcript gathers what the client has been sent since the last round of searches.
	transcript dialect.Writer
	asked      []dialect.Search
	inSearch   bool
	hasCalls   bool
}

// NewSession returns the session of a request that has a web search tool.
func NewSession(codec dialect.Codec, req *dialect.Request) *Session {
	return &Session{codec: codec, Tool: *req.WebSearch}
}

// Offer returns the request as the model is to get it in this round.
func (s *Session) Offer(req *dialect.Request) *dialect.Request {
	if s.uses > 0 { // A tool choice is met by the first round.
		later := *req
		later.WebSearch = &dialect.WebSearch{}
		if later.ToolChoice == "required" {
			later.ToolChoice = ""
		}
		req = &later
	}
	if !s.withdrawn {
		req, _ = req.OfferingWebSearch()
	}
	return req
}

// Restart forgets what the model has written since the last round of searches.
func (s *Session) Restart(req *dialect.Request) {
	whole := *req
	whole.Stream = false
	s.transcript = s.codec.NewWriter(&whole, dialect.Head{})
	s.asked = nil
	s.inSearch = false
	s.hasCalls = false
}

// Writer returns a writer that gives the client all but the model's searches.
func (s *Session) Writer(client dialect.Writer) dialect.Writer { return interceptor{client, s} }

type interceptor struct {
	dialect.Writer
	s *Session
}

func (w interceptor) Event(dst []byte, e *dialect.Event) []byte {
	s := w.s
	if e.Kind == dialect.CallStart {
		s.inSearch = e.Name.String() == dialect.WebSearchName
		s.hasCalls = s.hasCalls || !s.inSearch
	}
	if s.inSearch {
		if e.Kind == dialect.CallEnd {
			s.ask(e.Arguments)
		}
		return dst
	}
	if e.Kind < dialect.NativeStart {
		s.transcript.Event(nil, e)
	}
	return w.Writer.Event(dst, e)
}

func (s *Session) ask(arguments []byte) {
	s.inSearch = false
	query := strings.TrimSpace(span.Outline(arguments, 1).Get("query").String())
	search := dialect.Search{ID: dialect.SearchIDPrefix + rand.Text(), Query: query}
	switch {
	case s.uses+int64(len(s.asked)) >= min(cmp.Or(s.Tool.MaxUses, usualUses), mostUses):
		search.Failure = dialect.SearchesUsedUp
	case query == "":
		search.Failure = dialect.SearchInvalid
	case len(query) > longestQuery:
		search.Failure = dialect.SearchTooLong
	}
	search.Query = strings.ToValidUTF8(query[:min(len(query), longestQuery)], "")
	s.asked = append(s.asked, search)
}

// Asked returns the searches of this round, for the caller to fill in. One that has a Failure already must not be run.
func (s *Session) Asked() []dialect.Search {
	if s == nil {
		return nil
	}
	return s.asked
}

// CallsClient reports whether the round has also called a tool that the client runs.
func (s *Session) CallsClient() bool { return s.hasCalls }

// MayContinue reports whether the model is to read the round's results in this same answer.
func (s *Session) MayContinue() bool { return !s.hasCalls && !s.withdrawn }

// Show renders the round's searches with the client's writer.
func (s *Session) Show(dst []byte, client dialect.Writer) []byte {
	return client.(dialect.SearchWriter).Searches(dst, s.asked) // Each dialect that has the tool can show it.
}
