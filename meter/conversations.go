package meter

import (
	"bytes"
	"slices"
	"time"
)

// ConversationSummary sums the requests of one client's conversation.
type ConversationSummary struct {
	Conversation  string    `json:"conversation"`
	Client        string    `json:"client"`
	User          string    `json:"user,omitempty"`
	Program       string    `json:"program,omitempty" doc:"Of its latest request."`
	Version       string    `json:"version,omitempty"`
	First         time.Time `json:"first_request"`
	Last          time.Time `json:"last_request"`
	LargestPrompt int64     `json:"largest_prompt_tokens"`
	Totals        Totals    `json:"totals"`
	Mean          Latency   `json:"mean_latency"`
}

// conversationSum is a summary while its rows are being read, newest first.
type conversationSum struct {
	ConversationSummary
	sums
}

func newConversationSum(latest record) (*conversationSum, error) {
	row, err := latest.row()
	if err != nil {
		return nil, err
	}
	return &conversationSum{ConversationSummary: ConversationSummary{
		Conversation: row.Labels[Conversation], Client: row.Labels[Client], User: row.Labels[User],
		Program: row.Sender.Program, Version: row.Sender.Version, Last: row.ID.Time().UTC(),
	}}, nil
}

func (c *conversationSum) addRow(id ID, share *sums) {
	c.First = id.Time().UTC()
	c.LargestPrompt = max(c.LargestPrompt, share.tokens().Prompt())
	c.addCapped(share)
}

// Conversations sums the filter's requests by conversation. Those with the latest
// request come first. It skips so many, returns up to limit, and counts them all.
// A conversation is one client's, so that no client can write into another's.
func (l *Ledger) Conversations(f Filter, skip, limit int) (page []ConversationSummary, total int, err error) {
	var (
		listed []*conversationSum
		met    = map[string]*conversationSum{} // met has nil for one that is not on the page.
		head   recordHead
		key    []byte
	)
	err = l.search(f, "", ID{}, func(rec record) error {
		_, err := rec.readHead(&head)
		id := head.labels[Conversation]
		if err != nil || len(id) == 0 || string(id) == OtherTag {
			return err
		}
		key = appendText(append(key[:0], bytes.ToLower(head.labels[Client])...), string(id))
		sum, known := met[string(key)]
		if !known && len(met) >= skip && len(listed) < limit {
			sum, err = newConversationSum(rec)
			listed = append(listed, sum)
		}
		if !known {
			met[string(key)] = sum
		}
		if sum != nil {
			sum.addRow(rec.id, &head.share)
		}
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	page = make([]ConversationSummary, len(listed))
	for i, sum := range listed {
		page[i] = sum.ConversationSummary
		page[i].Totals = sum.totals()
		page[i].Mean = sum.analysis().Latency
	}
	return page, len(met), nil
}

// Turns is Receipts for a filter that picks one conversation, but oldest first, and without
// the rows of earlier attempts, which their requests' receipts include.
func (l *Ledger) Turns(f Filter, before ID, limit int) (turns []Receipt, next ID, err error) {
	turns, next, err = l.Receipts(f, "", before, limit)
	turns = slices.DeleteFunc(turns, func(r Receipt) bool { return r.Superseded })
	slices.Reverse(turns)
	explainUncompared(turns)
	return turns, next, err
}

// explainUncompared notes the falls in cache reads that the gateway could not, since it compares turns at one model and in memory.
func explainUncompared(turns []Receipt) {
	type thread struct {
		subagent string
		hasTools bool
	}
	latest := map[thread]*Receipt{}
	for i := range turns {
		r := &turns[i]
		if r.Turn == nil || r.Outcome != Answered || r.Cache != "" {
			continue
		}
		of := thread{r.Turn.Subagent, r.Turn.HasTools}
		before := latest[of]
		latest[of] = r
		if before == nil || r.Turn.Compared || r.CacheUnreported || r.TokensEstimated {
			continue
		}
		miss := CacheMiss{Cause: UnknownCause, Tokens: CacheShortfall(min(before.ContextTokens, r.ContextTokens), r.CacheRead)}
		if before.Labels[Model.String()] != r.Labels[Model.String()] {
			miss.Cause = MovedModel
		}
		if miss.Tokens > 0 {
			r.Turn.CacheMiss = &miss
		}
	}
}
