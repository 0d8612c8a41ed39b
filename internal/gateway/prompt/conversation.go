package prompt

import (
	"hash/maphash"
	"net/http"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"launchpad/internal/dialect"
)

const conversationsKept = 50_000

// conversationHeaders carry a conversation's id: Claude Code's, Codex's and OpenCode's.
var conversationHeaders = []string{"X-Claude-Code-Session-Id", "Thread-Id", "Session-Id", "X-Session-Id"}

// Turn is what a conversation's last request left behind. It is zero before the first.
type Turn struct {
	Replica string // Replica is the engine that has the prompt in its cache.
	Prompt  int64  // Prompt is in tokens, as the model counted them.
	Bytes   int64  // Bytes is the length of that prompt's text, or 0 if the count is no guide to it.
	Output  int64
	Prefix  Prefix // Prefix identifies that prompt.

	// Under automatic routing, Model served the turn, and Shadow is what routing chose for it.
	Model, Shadow string
}

// Conversations remembers the last turn of the most recent conversations.
type Conversations struct {
	*lru.Cache[uint64, Turn]
}

// NewConversations returns an empty memory.
func NewConversations() *Conversations {
	turns, _ := lru.New[uint64, Turn](conversationsKept) // It fails only on a size below 1.
	return &Conversations{turns}
}

// ConversationKey identifies a client's conversation with a model, by the id that it sent or else by its opening.
func ConversationKey(client, model string, header http.Header, req *dialect.Request) uint64 {
	id := conversationID(header, req)
	var h maphash.Hash
	h.SetSeed(seed)
	// An agent sends its subagents' requests, and tool-less ones for titles, under the same id.
	maphash.WriteComparable(&h, [...]string{client, model, id, header.Get("X-Claude-Code-Agent-Id")})
	maphash.WriteComparable(&h, req.ToolBytes > 0)
	if id == "" {
		req.Opening(&h)
	}
	return h.Sum64()
}

func conversationID(header http.Header, req *dialect.Request) string {
	for _, name := range conversationHeaders {
		if value := header.Get(name); value != "" {
			return value
		}
	}
	return req.Conversation
}

// Continues reports whether a request can be a later turn, and not just another that opens in the same words.
func Continues(header http.Header, req *dialect.Request) bool {
	fromAssistant := func(m dialect.Message) bool { return m.Role == dialect.Assistant }
	return conversationID(header, req) != "" || slices.ContainsFunc(req.Messages, fromAssistant)
}
