package admin

import (
	"cmp"
	"net/url"
	"strconv"
	"sync"

	"launchpad/internal/base/problem"
	"launchpad/meter"
)

// The lengths of a page.
const (
	ConversationsPerPage = 50
	turnsPerPage         = 100
)

// ConversationOptions describes the parameters that a list of conversations adds to a filter.
var ConversationOptions = map[string]string{"skip": "How many to leave out at the start: the next of the page before."}

// ConversationQuery says which conversations to list.
type ConversationQuery struct {
	meter.Filter
	Skip int
}

// ConversationPage answers a ConversationQuery.
type ConversationPage struct {
	Conversations []meter.ConversationSummary `json:"conversations" doc:"The latest first. Each sums only the requests that the filter picks."`
	Total         int                         `json:"total"`
	Next          int                         `json:"next,omitempty" doc:"Give it as skip to get the next page. Left out on the last."`
	Incomplete    string                      `json:"incomplete,omitempty" doc:"Set if the range reaches past the rows that are kept."`
}

// ParseConversations reads a query.
func (s *Service) ParseConversations(who Principal, params url.Values) (q ConversationQuery, err error) {
	if err := who.Check(View); err != nil {
		return ConversationQuery{}, err
	}
	q.Filter, err = s.parseFilter(params, ConversationOptions)
	if err != nil {
		return q, err
	}
	q.Skip, err = strconv.Atoi(cmp.Or(params.Get("skip"), "0"))
	if err != nil || q.Skip < 0 {
		return q, problem.Invalid("skip", "must be a whole number of 0 or more")
	}
	return q, nil
}

// Conversations lists a page of conversations.
func (s *Service) Conversations(who Principal, q ConversationQuery) (ConversationPage, error) {
	if err := who.narrow(&q.Filter); err != nil {
		return ConversationPage{}, err
	}
	return s.conversations(q)
}

func (s *Service) conversations(q ConversationQuery) (page ConversationPage, err error) {
	page.Conversations, page.Total, err = s.ledger.Conversations(q.Filter, q.Skip, ConversationsPerPage)
	if err != nil {
		return page, err
	}
	if next := q.Skip + len(page.Conversations); next < page.Total {
		page.Next = next
	}
	page.Incomplete, err = s.rowsExpired(q.Filter)
	return page, err
}

// TurnOptions describes the parameters that a conversation's turns add to a filter.
var TurnOptions = map[string]string{
	"conversation": "The conversation's id. It is required.",
	"client":       "Its client. It is required if several clients have used that id.",
	"before":       "The next of the page before.",
}

// TurnQuery says which conversation to show.
type TurnQuery struct {
	meter.Filter
	Before meter.ID
}

// Conversation answers a TurnQuery.
type Conversation struct {
	meter.ConversationSummary
	Turns []meter.Receipt `json:"turns" doc:"The latest 100, oldest first."`
	Next  string          `json:"next,omitempty" doc:"Give it as before to get the earlier turns. Left out if there are none."`
}

// ParseTurns reads a query.
func (s *Service) ParseTurns(who Principal, params url.Values) (q TurnQuery, err error) {
	if err := who.Check(View); err != nil {
		return TurnQuery{}, err
	}
	q.Filter, err = s.parseFilter(params, map[string]string{"before": TurnOptions["before"]})
	if err != nil {
		return q, err
	}
	q.Before, err = parseBefore(params.Get("before"))
	return q, err
}

func parseBefore(typed string) (meter.ID, error) {
	if typed == "" {
		return meter.ID{}, nil
	}
	return meter.ParseID("before", typed)
}

// Conversation shows one conversation turn by turn.
func (s *Service) Conversation(who Principal, q TurnQuery) (Conversation, error) {
	if err := who.narrow(&q.Filter); err != nil {
		return Conversation{}, err
	}
	return s.conversation(q)
}

func (s *Service) conversation(q TurnQuery) (Conversation, error) {
	id := q.Where[meter.Conversation]
	if id == "" {
		return Conversation{}, problem.Invalid("conversation", "is required")
	}
	found, total, err := s.ledger.Conversations(q.Filter, 0, 1)
	switch {
	case err != nil:
		return Conversation{}, err
	case total == 0:
		return Conversation{}, problem.NotFound("there is no conversation %.80q; its first request may still be running, or its rows may have expired", id)
	case total > 1:
		return Conversation{}, problem.Invalid("client", "is required, since %d clients have a conversation with this id", total)
	}
	c := Conversation{ConversationSummary: found[0]}
	q.From = c.First // No earlier row need be looked at again.
	var next meter.ID
	c.Turns, next, err = s.ledger.Turns(q.Filter, q.Before, turnsPerPage)
	if next != (meter.ID{}) {
		c.Next = next.String()
	}
	return c, err
}

// ownReads lets one key holder at a time search the rows, so that together they take at most one core.
var ownReads sync.Mutex

// ownFilter picks the requests of a key holder's client and user. Other people may have keys of the same client.
// It starts when the client was made, since a deleted one may have had its name.
func (s *Service) ownFilter(who Principal) (meter.Filter, error) {
	if who.caller == nil {
		return meter.Filter{}, problem.Forbidden("only the holder of a client key has conversations of their own")
	}
	client, err := s.directory.Client(who.caller.Client)
	if err != nil {
		return meter.Filter{}, err
	}
	labels := who.caller.Labels()
	return meter.Filter{From: client.Created, Where: map[meter.Dimension]string{
		meter.Client: labels[meter.Client], meter.User: labels[meter.User], meter.Traffic: meter.Production,
	}}, nil
}

// OwnConversations lists a key holder's conversations of the last 7 days.
func (s *Service) OwnConversations(who Principal, skip int) (ConversationPage, error) {
	f, err := s.ownFilter(who)
	if err != nil {
		return ConversationPage{}, err
	}
	weekStart, weekEnd, err := s.namedRange("7d")
	if err != nil {
		return ConversationPage{}, err
	}
	if weekStart.After(f.From) {
		f.From = weekStart
	}
	f.To = weekEnd
	ownReads.Lock()
	defer ownReads.Unlock()
	return s.conversations(ConversationQuery{Filter: f, Skip: max(skip, 0)})
}

// OwnConversation is Conversation for one of a key holder's own.
func (s *Service) OwnConversation(who Principal, id, before string) (Conversation, error) {
	f, err := s.ownFilter(who)
	if err != nil {
		return Conversation{}, err
	}
	f.Where[meter.Conversation] = id
	q := TurnQuery{Filter: f}
	q.Before, err = parseBefore(before)
	if err != nil {
		return Conversation{}, err
	}
	ownReads.Lock()
	defer ownReads.Unlock()
	return s.conversation(q)
}
