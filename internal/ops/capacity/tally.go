package capacity

import (
	"time"

	"launchpad/internal/gateway/scheduler"
	"launchpad/meter"
)

// tally is what one model did in a length of time. Its JSON is part of the store's format.
type tally struct {
	// Starts has each turn's time to its first token, or to when it was given up.
	Starts       histogram `json:"starts"`
	Late         int64     `json:"late"`
	LongestStart float64   `json:"longest_start"`
	// ByDevelopers splits the turns by how many developers were at work.
	ByDevelopers map[int]punctuality `json:"by_developers,omitempty"`

	// Reads has the turns for which the engine said what it read from its cache.
	// ReadsWithRoom has those of them that came while the working set fitted in the cache.
	Reads         reads `json:"reads"`
	ReadsWithRoom reads `json:"reads_with_room"`
	Shape         shape `json:"shape"`

	// These are in seconds: while some turn waited, while the model was overloaded, and the sum of each developer's time at work.
	Saturated     float64 `json:"saturated"`
	Overloaded    float64 `json:"overloaded"`
	DeveloperTime float64 `json:"developer_time"`

	PeakDevelopers    int   `json:"peak_developers"`
	PeakConversations int   `json:"peak_conversations"`
	PeakWorkingSet    int64 `json:"peak_working_set"`
}

type punctuality struct {
	Turns int64 `json:"turns"`
	Late  int64 `json:"late"`
}

func (p punctuality) plus(other punctuality) punctuality {
	return punctuality{Turns: p.Turns + other.Turns, Late: p.Late + other.Late}
}

// reads counts prompt tokens: all, those read from a cache, those that repeated the last turn, and the repeats that were not found.
type reads struct {
	Prompt   int64 `json:"prompt"`
	Cached   int64 `json:"cached"`
	Reusable int64 `json:"reusable"`
	Lost     int64 `json:"lost"`
}

func (r *reads) merge(other reads) {
	r.Prompt += other.Prompt
	r.Cached += other.Cached
	r.Reusable += other.Reusable
	r.Lost += other.Lost
}

// shape sums what answered turns asked of the engine. It does not depend on the model's settings or load.
type shape struct {
	Turns  float64 `json:"turns"`
	Prompt float64 `json:"prompt"`
	Output float64 `json:"output"`
	// New is the prompt tokens that no cache could have had.
	New float64 `json:"new"`
	// PromptPairs counts the pairs of a prompt token and one before it, and NewPairs those of the new tokens.
	PromptPairs float64 `json:"prompt_pairs"`
	NewPairs    float64 `json:"new_pairs"`
	// ContextRead is the tokens of context that the output tokens attended to.
	ContextRead float64 `json:"context_read"`
	// Pauses has the time before each turn that continued a conversation.
	Pauses histogram `json:"pauses"`
	// ConversationTime is the seconds of the turns and of their pauses, each up to AtWork.
	ConversationTime float64 `json:"conversation_time"`
}

func (s *shape) merge(other *shape) {
	s.Turns += other.Turns
	s.Prompt += other.Prompt
	s.Output += other.Output
	s.New += other.New
	s.PromptPairs += other.PromptPairs
	s.NewPairs += other.NewPairs
	s.ContextRead += other.ContextRead
	s.Pauses.merge(&other.Pauses)
	s.ConversationTime += other.ConversationTime
}

func (t *tally) merge(other *tally) {
	t.Starts.merge(&other.Starts)
	t.Late += other.Late
	t.LongestStart = max(t.LongestStart, other.LongestStart)
	for developers, more := range other.ByDevelopers {
		if t.ByDevelopers == nil {
			t.ByDevelopers = map[int]punctuality{}
		}
		t.ByDevelopers[developers] = t.ByDevelopers[developers].plus(more)
	}
	t.Reads.merge(other.Reads)
	t.ReadsWithRoom.merge(other.ReadsWithRoom)
	t.Shape.merge(&other.Shape)
	t.Saturated += other.Saturated
	t.Overloaded += other.Overloaded
	t.DeveloperTime += other.DeveloperTime
	t.PeakDevelopers = max(t.PeakDevelopers, other.PeakDevelopers)
	t.PeakConversations = max(t.PeakConversations, other.PeakConversations)
	t.PeakWorkingSet = max(t.PeakWorkingSet, other.PeakWorkingSet)
}

// Turn is one request at a hosted model that has ended.
type Turn struct {
	Model, Client string
	// Developer tells the people who use one client apart.
	Developer string
	// ID is the turn's, or 0 if no later turn will continue it. Continues is that of the turn whose context it took over, if any.
	ID, Continues uint64
	// Pause is the time since the conversation's last answer. It is negative for the first turn.
	Pause time.Duration
	// Start is the time to the first token, or to the end of a turn that had none. Took is the time to its end.
	Start, Took time.Duration
	// Answered is false if the turn failed or was given up. Its tokens then do not count.
	Answered bool
	// Reusable is how much of the prompt repeated an earlier turn. Cached is negative if the engine does not say.
	Prompt, Reusable, Cached, Output int64
}

// tally counts the turn, which came while so many developers were at work and the model had a load.
func (turn Turn) tally(developers int, load *scheduler.Snapshot) *tally {
	t := &tally{LongestStart: turn.Start.Seconds()}
	t.Starts.add(turn.Start)
	if turn.Start > StartWithin {
		t.Late = 1
	}
	t.ByDevelopers = map[int]punctuality{developers: {Turns: 1, Late: t.Late}}
	if !turn.Answered {
		return t
	}
	t.Shape = turn.shape()
	if turn.Cached >= 0 {
		t.Reads = reads{Prompt: turn.Prompt, Cached: turn.Cached, Reusable: turn.Reusable, Lost: meter.CacheShortfall(turn.Reusable, turn.Cached)}
		if load.GPUCache == 0 || load.WorkingSet <= load.GPUCache/2 {
			t.ReadsWithRoom = t.Reads
		}
	}
	return t
}

func (turn Turn) shape() shape {
	prompt, output := float64(turn.Prompt), float64(turn.Output)
	fresh := float64(max(turn.Prompt-max(turn.Reusable, turn.Cached), 0))
	s := shape{
		Turns: 1, Prompt: prompt, Output: output, New: fresh,
		PromptPairs: prompt * prompt / 2, NewPairs: fresh * (prompt - fresh/2), ContextRead: output * (prompt + output/2),
		ConversationTime: turn.Took.Seconds(),
	}
	if turn.Pause >= 0 {
		s.Pauses.add(turn.Pause)
		s.ConversationTime += min(turn.Pause, AtWork).Seconds()
	}
	return s
}
