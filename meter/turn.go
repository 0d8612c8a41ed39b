package meter

import (
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
)

// Sender is the program that sent a request, in its own words.
type Sender struct {
	Program   string `json:"program,omitempty" doc:"From its User-Agent, such as Claude Code."`
	Version   string `json:"version,omitempty"`
	RequestID string `json:"request_id,omitempty" doc:"Its own id for the request."`
}

// The coding agents that are known by name.
const (
	ClaudeCode = "Claude Code"
	Codex      = "Codex"
	OpenCode   = "OpenCode"
)

// knownPrograms are stored as their index. New ones go at the end.
var knownPrograms = []string{"", ClaudeCode, Codex, OpenCode}

func (s *Sender) code(c *coder) {
	known := slices.Index(knownPrograms, s.Program)
	number(c, &known)
	if known < 0 {
		text(c, &s.Program)
	} else if known < len(knownPrograms) {
		s.Program = knownPrograms[known]
	}
	text(c, &s.Version)
	text(c, &s.RequestID)
}

// TraceID is the id of an OpenTelemetry trace.
type TraceID [16]byte

// String is empty for the zero id.
func (id TraceID) String() string {
	if id == (TraceID{}) {
		return ""
	}
	return hex.EncodeToString(id[:])
}

// Turn is how a request stands to the earlier ones of its conversation.
type Turn struct {
	Subagent  string     `json:"subagent,omitempty" doc:"The end of the id of the sub-agent that sent it."`
	HasTools  bool       `json:"has_tools" doc:"An agent's side requests, such as for a title, have none."`
	Compacted bool       `json:"compacted,omitempty" doc:"The history was replaced by one of under half its length."`
	CacheMiss *CacheMiss `json:"cache_miss,omitempty" doc:"Why cache reads fell, if they did."`
	// Compared is false if the gateway remembered no earlier turn at this model.
	Compared bool `json:"-"`
}

func (t *Turn) code(c *coder) {
	c.flags(&t.HasTools, &t.Compacted, &t.Compared)
	text(c, &t.Subagent)
	section(c, &t.CacheMiss, (*CacheMiss).code)
}

// MissCause is why a model read again what it had read in an earlier turn.
type MissCause string

// The causes.
const (
	Evicted         MissCause = "evicted"
	MovedReplica    MissCause = "other_replica"
	MovedModel      MissCause = "other_model"
	ProviderMissed  MissCause = "provider"
	ToolsChanged    MissCause = "tools_changed"
	SystemChanged   MissCause = "system_changed"
	MessagesChanged MissCause = "messages_changed"
	Compaction      MissCause = "compacted"
	UnknownCause    MissCause = "unknown"
)

var missDescriptions = map[MissCause]string{
	Evicted:         "The prompt was evicted from the engine’s cache, or the engine restarted.",
	MovedReplica:    "The conversation moved to another replica.",
	MovedModel:      "The conversation moved to another model.",
	ProviderMissed:  "The provider did not have the prompt in its cache.",
	ToolsChanged:    "The prompt changed in its tools.",
	SystemChanged:   "The prompt changed in its system text.",
	MessagesChanged: "The prompt changed in its messages.",
	Compaction:      "The history was compacted.",
	UnknownCause:    "The cause is not known: Launchpad no longer had the turn before in memory, as after a restart.",
}

// CacheMiss is a fall in cache reads from one turn to the next.
type CacheMiss struct {
	Cause  MissCause `json:"cause" enum:"evicted,other_replica,other_model,provider,tools_changed,system_changed,messages_changed,compacted,unknown"`
	Tokens int64     `json:"tokens" doc:"How far the cache reads fell short of the prompt before."`
	// The first change lies in these messages. They count from 1 after the system text, and each tool result is one.
	FirstMessage int `json:"first_message,omitempty"`
	LastMessage  int `json:"last_message,omitempty"`
}

func (m *CacheMiss) code(c *coder) {
	text(c, &m.Cause)
	number(c, &m.Tokens)
	number(c, &m.FirstMessage)
	number(c, &m.LastMessage)
}

// String explains the miss in whole sentences.
func (m *CacheMiss) String() string {
	why := missDescriptions[m.Cause]
	switch {
	case m.LastMessage > m.FirstMessage:
		why = fmt.Sprintf("The prompt changed within messages %d to %d.", m.FirstMessage, m.LastMessage)
	case m.FirstMessage > 0:
		why = fmt.Sprintf("The prompt changed in message %d.", m.FirstMessage)
	}
	return fmt.Sprintf("%s Cache reads fell by %s tokens.", why, humanize.Comma(m.Tokens))
}

// CacheShortfall is how far cache reads fell short of what was expected. A cache keeps whole blocks, so a short tail counts as 0.
func CacheShortfall(expected, cached int64) int64 {
	const smallestBlock, largestBlock = 32, 1024
	missing := expected - cached
	if missing <= min(max(expected/4, smallestBlock), largestBlock) {
		return 0
	}
	return missing
}

// maxDroppedBytes bounds the notices that a row keeps, since a client chooses how many there are.
const maxDroppedBytes = 256

// SetDropped keeps the first notices of what the model was not sent, and counts the rest.
func (r *Row) SetDropped(notices []string) {
	r.Dropped = notices
	length := 0
	for i, notice := range notices {
		length += len(notice)
		if length > maxDroppedBytes {
			r.Dropped = append(slices.Clone(notices[:i]), fmt.Sprintf("and %d more", len(notices)-i))
			return
		}
	}
}

func (c *coder) notices(list *[]string) {
	notices := *list
	each(c, &notices, func(notice *string) { text(c, notice) })
	if c.reading && len(notices) > 0 {
		*list = notices
	}
}
