package mend

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unique"
	"unsafe"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// tool is a declared tool. It holds no span of the request's body.
type tool struct {
	name span.Text
	// bareName is the name without its namespace, if it has one.
	bareName  string
	rawSchema unique.Handle[string]
	// parsed is rawSchema, once that has been needed.
	parsed span.Value
}

// toolSet is the tools that the model may call.
type toolSet struct {
	tools []tool
	// bytes is the size of their names and schemas.
	bytes int
	// These are made when they are first needed. A name that several tools answer to leads to nil.
	byName, byLooseName map[string]*tool
}

// newToolSet returns nil if the model may call no tool.
func newToolSet(req *dialect.Request) *toolSet {
	if len(req.Tools) == 0 || req.ToolChoice == "none" {
		return nil
	}
	s := &toolSet{tools: make([]tool, len(req.Tools))}
	for i, t := range req.Tools {
		s.tools[i] = tool{name: slices.Clone(t.Name), rawSchema: sharedCopy(t.Schema.Raw)}
		s.bytes += len(t.Name) + len(t.Schema.Raw)
		if t.Origin.Namespace != "" {
			s.tools[i].bareName = t.Origin.Name
		}
	}
	return s
}

// sharedCopy copies data only if no other request holds the same, since all of an agent's requests have the same tools.
func sharedCopy(data []byte) unique.Handle[string] {
	return unique.Make(unsafe.String(unsafe.SliceData(data), len(data))) // Make clones a string that it keeps.
}

func (s *toolSet) size() int {
	if s == nil {
		return 0
	}
	return s.bytes
}

// find returns the one tool that a name can mean, or nil.
func (s *toolSet) find(name string) *tool {
	if s == nil {
		return nil
	}
	if s.byName == nil {
		s.byName = make(map[string]*tool, len(s.tools))
		for i := range s.tools {
			s.byName[s.tools[i].name.String()] = &s.tools[i]
		}
	}
	if t := s.byName[name]; t != nil {
		return t
	}
	for _, spelling := range spellings(name) {
		if t := s.byName[spelling]; t != nil {
			return t
		}
		if t, known := s.looseNames()[loosen(spelling)]; known {
			return t
		}
	}
	return nil
}

func (s *toolSet) looseNames() map[string]*tool {
	if s.byLooseName != nil {
		return s.byLooseName
	}
	s.byLooseName = map[string]*tool{}
	for i := range s.tools {
		t := &s.tools[i]
		for _, name := range []string{loosen(t.name.String()), loosen(t.bareName)} {
			if other, taken := s.byLooseName[name]; name == "" || taken && other != t {
				s.byLooseName[name] = nil
			} else {
				s.byLooseName[name] = t
			}
		}
	}
	return s.byLooseName
}

// These match what chat formats put around a tool's name, and what a parser can leave on it.
var (
	namePrefix = regexp.MustCompile(`^(<\|[a-z_]+\|>|assistant\b|commentary\b|to=|<?function=|(functions?|tools?|default_api|call)[.:/]|[\s"'])+`)
	nameSuffix = regexp.MustCompile(`(?s)(:\d+|\(\)|[\s"'>]+|\s*<.*|\[ARGS\]|\s+(json|commentary|analysis))+$`)
	// gluedSuffix is what remains of a channel when its marker has been removed.
	gluedSuffix = regexp.MustCompile(`(commentary|analysis|json)+$`)
)

// spellings lists what a name may have been before it was spoilt, likeliest first.
func spellings(name string) []string {
	const longest = 1 << 10
	if len(name) > longest {
		return nil
	}
	bare := nameSuffix.ReplaceAllString(namePrefix.ReplaceAllString(name, ""), "")
	all := []string{name, bare, gluedSuffix.ReplaceAllString(bare, "")}
	if half := len(bare) / 2; bare[:half] == bare[half:] {
		all = append(all, bare[:half])
	}
	return all
}

// loosen drops a name's case and separators.
func loosen(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("_-. ", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
