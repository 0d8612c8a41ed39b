package capture

import (
	"strings"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/dialect/responses"
	"launchpad/internal/gateway/endpoint"
)

// A Passage is one piece of a conversation, for a person to read.
type Passage struct {
	// Label says what it is, such as "User" or "Call to Read".
	Label string `json:"label"`
	Text  string `json:"text"`
}

// conversations has, for each dialect that holds a conversation, its route and the server whose answers are written as ours are.
var conversations = map[string]struct {
	endpoint endpoint.Endpoint
	server   dialect.Server
}{
	messages.Codec{}.Name():  {endpoint.Messages, messages.Server{}},
	chat.Codec{}.Name():      {endpoint.Chat, chat.Server{}},
	responses.Codec{}.Name(): {endpoint.Responses, responses.Server{}},
}

// Endpoint returns the route of a turn that is a conversation, or else nil.
func (s Summary) Endpoint() endpoint.Endpoint { return conversations[s.Dialect].endpoint }

var roleLabels = map[dialect.Role]string{dialect.System: "System", dialect.User: "User", dialect.Assistant: "Assistant", dialect.ToolResult: "Tool result"}

var mediaNotes = map[dialect.PartKind]string{
	dialect.ImagePart: "[an image]", dialect.LinkPart: "[a link to an image]", dialect.AudioPart: "[a sound]", dialect.PDFPart: "[a PDF]", dialect.ToolPart: "[a tool is loaded]",
}

// Prompt returns the request's conversation. It is empty if the request holds none, is not valid or was cut.
func (t Turn) Prompt() (passages []Passage) {
	route := t.Endpoint()
	if route == nil {
		return nil
	}
	req, err := route.Codec().ReadRequest([]byte(t.Request.Text))
	if err != nil {
		return nil
	}
	for _, m := range req.Messages {
		for _, thought := range m.Reasoning {
			passages = append(passages, Passage{"Reasoning", thought.String()})
		}
		var texts []string
		for _, part := range m.Parts {
			if note, isMedia := mediaNotes[part.Kind]; isMedia {
				texts = append(texts, note)
			} else {
				texts = append(texts, part.Text.String())
			}
		}
		if len(texts) > 0 {
			passages = append(passages, Passage{roleLabels[m.Role], strings.Join(texts, "\n\n")})
		}
		for _, call := range m.Calls {
			passages = append(passages, Passage{"Call to " + call.Name.String(), string(call.Input)})
		}
	}
	return passages
}

// Reply returns what the answer said, as far as it got, and how it failed if it did.
func (t Turn) Reply() []Passage {
	server := conversations[t.Dialect].server
	text := strings.TrimSpace(t.Answer.Text)
	if server == nil || text == "" {
		return nil
	}
	streamed := !strings.HasPrefix(text, "{")
	if failure := gjson.Get(text, "error.message"); !streamed && failure.Exists() {
		return []Passage{{"Error", failure.String()}}
	}
	var said listener
	reader := server.NewReader(&said, dialect.Sending{Stream: streamed})
	read := reader.Whole
	if streamed {
		read = reader.Feed
	}
	_, err := read(nil, []byte(t.Answer.Text))
	var end dialect.End
	if err == nil {
		_, end, err = reader.Finish(nil)
	}
	passages := said.passages()
	switch {
	case t.Answer.Cut:
		return append(passages, Passage{"Cut", "The rest of the answer was not kept."})
	case err != nil:
		return append(passages, Passage{"Error", "The answer did not come to a proper end."})
	case end.Reason == dialect.HitCap:
		return append(passages, Passage{"Cut", "The answer reached its output cap or the end of the window."})
	}
	return passages
}

// listener is a dialect.Writer that gathers the first choice of an answer.
type listener struct {
	labels []string
	texts  []*strings.Builder
}

func (l *listener) Event(dst []byte, e *dialect.Event) []byte {
	if e.Choice > 0 {
		return dst
	}
	switch e.Kind {
	case dialect.TextDelta, dialect.RefusalDelta:
		l.continuing("Assistant").WriteString(e.Text.String())
	case dialect.ReasoningDelta:
		l.continuing("Reasoning").WriteString(e.Text.String())
	case dialect.CallStart:
		l.begin("Call to " + e.Name.String())
	case dialect.CallEnd:
		l.texts[len(l.texts)-1].Write(e.Arguments)
	default:
	}
	return dst
}

func (l *listener) begin(label string) {
	l.labels = append(l.labels, label)
	l.texts = append(l.texts, &strings.Builder{})
}

// continuing returns the text of the last passage, which it first begins if that has another label.
func (l *listener) continuing(label string) *strings.Builder {
	if len(l.labels) == 0 || l.labels[len(l.labels)-1] != label {
		l.begin(label)
	}
	return l.texts[len(l.texts)-1]
}

func (l *listener) passages() (passages []Passage) {
	for i, label := range l.labels {
		passages = append(passages, Passage{label, l.texts[i].String()})
	}
	return passages
}

func (*listener) Heartbeat(dst []byte) []byte              { return dst }
func (*listener) Close(dst []byte, _ dialect.End) []byte   { return dst }
func (*listener) Fail(dst []byte, _ *dialect.Error) []byte { return dst }
