package prompt

import (
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"launchpad/internal/dialect"
)

// These bound what is remembered: conversations, those of one client, and the contexts of each.
const (
	conversationsKept = 20_000
	keptOfOneClient   = 4_000
	contextsKept      = 16
)

// conversationHeaders carry a conversation's id: Claude Code's, Codex's and OpenCode's.
var conversationHeaders = []string{"X-Claude-Code-Session-Id", "Thread-Id", "Session-Id", "X-Session-Id"}

// Turn is what a request left behind.
type Turn struct {
	ID      uint64 // ID is the request's fingerprint.
	Replica string // Replica is the engine that has the prompt in its cache.
	Prompt  int64  // Prompt is in tokens, as the model counted them.
	Bytes   int64  // Bytes is the length of that prompt's text, or 0 if the count is no guide to it.
	Output  int64
	Prefix  Prefix // Prefix identifies that prompt.
	// Ended is when its answer ended.
	Ended time.Time

	// Compare sets these. Extended says that the new prompt begins with all of this one,
	// and otherwise Change says where it differs. WholePrompt is Prompt before it was cut down.
	Extended    bool
	Change      Change
	WholePrompt int64
}

// Conversation is what is remembered of one conversation.
type Conversation struct {
	// Turns has the last turn of each of its contexts, with the latest last. An agent's
	// sub-agents and compactions may come under one id, and each is a context of its own.
	Turns []Turn
	// Under automatic routing, Model served the last turn, and Shadow is what routing chose for it.
	Model, Shadow string
}

// Conversations remembers the most recent conversations.
type Conversations struct {
	*lru.Cache[uint64, Conversation]

	// mu is held while a conversation is added.
	mu sync.Mutex
	// keysOf has each client's keys, so that a client with very many conversations loses its own and nobody else's.
	keysOf map[uint64]*simplelru.LRU[uint64, struct{}]
}

// clientBits are the bits of a conversation's key that depend only on its client.
const clientBits uint64 = 0xffffff << 40

// NewConversations returns an empty memory.
func NewConversations() *Conversations {
	c := &Conversations{keysOf: map[uint64]*simplelru.LRU[uint64, struct{}]{}}
	forget := func(key uint64, _ Conversation) { c.keysOf[key&clientBits].Remove(key) }
	c.Cache, _ = lru.NewWithEvict(conversationsKept, forget) // It fails only on a size below 1.
	return c
}

// Add stores a conversation under its key.
func (c *Conversations) Add(key uint64, conversation Conversation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.addLocked(key, conversation)
}

func (c *Conversations) addLocked(key uint64, conversation Conversation) {
	own := c.keysOf[key&clientBits]
	if own == nil {
		own, _ = simplelru.NewLRU[uint64, struct{}](conversationsKept, nil)
		c.keysOf[key&clientBits] = own
	}
	own.Add(key, struct{}{})
	if own.Len() > keptOfOneClient {
		oldest, _, _ := own.GetOldest()
		c.Remove(oldest)
	}
	c.Cache.Add(key, conversation)
}

// Remember adds a turn to a conversation. It takes the place of previous if it extended that.
// A turn whose prompt was not counted replaces nothing, and is kept only until the next.
func (c *Conversations) Remember(key uint64, turn, previous Turn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	conversation, _ := c.Get(key)
	// Readers share the old list, so it is not changed.
	turns := slices.DeleteFunc(slices.Clone(conversation.Turns), func(t Turn) bool {
		return t.Prompt == 0 || turn.Prompt > 0 && (t.ID == turn.ID || previous.Extended && t.ID == previous.ID)
	})
	turns = append(turns, turn)
	conversation.Turns = turns[max(0, len(turns)-contextsKept):]
	c.addLocked(key, conversation)
}

// ConversationKey identifies a client's conversation with a model, by the id that it sent or else by its opening.
func ConversationKey(client, model string, header http.Header, req *dialect.Request) uint64 {
	id := conversationID(header, req)
	h := newFieldHasher()
	h.addStrings(client)
	ofClient := h.all.Sum64()
	// An agent sends its subagents' requests, and tool-less ones for titles, under the same id.
	h.addStrings(model, id, header.Get("X-Claude-Code-Agent-Id"), strconv.FormatBool(req.ToolBytes > 0))
	if id == "" {
		req.Opening(&h.field)
		h.endField()
	}
	return ofClient&clientBits | h.all.Sum64()&^clientBits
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
