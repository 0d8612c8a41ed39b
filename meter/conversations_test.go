package meter

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"launchpad/internal/store/storetest"
	"launchpad/pricing"
)

const session = "0199c2de-7a41-7f00-8c1d-5b2e9a6f3c47"

func turnRow(minute int, client, conversation string, prompt, cached int64) *Row {
	row := &Row{ID: NewID(epoch.Add(time.Duration(minute) * time.Minute)), Outcome: Answered}
	row.Labels = Labels{Client: client, Conversation: conversation, Model: "coder", Traffic: Production}
	row.Price(pricing.Tokens{Fresh: prompt - cached, CacheRead: cached, Output: 10}, Computed)
	return row
}

func TestARowKeepsItsConversationInFewBytes(t *testing.T) {
	row := turnRow(0, "ci", "", 100, 0)
	bare := len(newEntry(row).data)
	row.Labels[Conversation] = session
	row.Sender = Sender{Program: ClaudeCode, Version: "2.1.358"}
	row.Turn = Turn{HasTools: true, Compared: true}
	if added := len(newEntry(row).data) - bare; added > 24 {
		t.Errorf("an agent's usual turn takes %d bytes more", added)
	}

	row.Sender = Sender{Program: "aider", Version: "1", RequestID: "job-7"}
	row.Turn = Turn{Subagent: "a1", Compacted: true, CacheMiss: &CacheMiss{MessagesChanged, 900, 3, 5}}
	row.Trace = TraceID{15: 1}
	row.SetDropped(slices.Repeat([]string{strings.Repeat("x", 100)}, 16))
	if len(row.Dropped) != 3 || row.Dropped[2] != "and 14 more" {
		t.Errorf("the notices are %q", row.Dropped)
	}
	for _, id := range []string{session, strings.ToUpper(session), "urn:uuid:" + session, "seventeen letters", ""} {
		row.Labels[Conversation] = id
		got, err := newEntry(row).row()
		if diff := cmp.Diff(row, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", id, err, diff)
		}
	}
}

func TestConversationsAddNoRollups(t *testing.T) {
	sizeWith := func(conversations int) int {
		db := storetest.New(t)
		var rows []*Row
		for i := range 200 {
			rows = append(rows, turnRow(0, "ci", fmt.Sprint(i%conversations), 100, 0))
		}
		commitAll(t, open(t, db), rows)
		_, bytes := rollupSize(t, db)
		return bytes
	}
	if one, many := sizeWith(1), sizeWith(200); one != many {
		t.Errorf("the rollups take %d bytes with one conversation, and %d with 200", one, many)
	}
}

func TestPagesOfConversationsAndTheirBreakdownAgreeWithTheRows(t *testing.T) {
	l := open(t, storetest.New(t))
	random := rand.New(rand.NewPCG(1, 2))
	var rows []*Row
	fresh := map[string]int64{} // fresh is keyed by a conversation, and by a client and a conversation.
	for minute := range 300 {
		client, id := fmt.Sprint("c", random.IntN(3)), []string{session, "one", "two", "", OtherTag}[random.IntN(5)]
		row := turnRow(7*minute, client, id, 1+random.Int64N(9000), 0)
		rows = append(rows, row)
		fresh[id] += row.Tokens.Fresh
		fresh[client+id] += row.Tokens.Fresh
	}
	commitAll(t, l, rows)

	var all []ConversationSummary
	for skip := 0; skip < 9; skip += 4 {
		page, total, err := l.Conversations(Filter{}, skip, 4)
		if err != nil || total != 9 {
			t.Fatalf("%d conversations: %v", total, err)
		}
		all = append(all, page...)
	}
	for i, c := range all {
		if c.Totals.Fresh != fresh[c.Client+c.Conversation] || i > 0 && !c.Last.Before(all[i-1].Last) {
			t.Errorf("conversation %d of %d is %+v", i, len(all), c)
		}
	}
	groups, _, _ := l.Breakdown(Filter{}, Conversation)
	for _, group := range groups {
		filtered, err := l.Totals(Filter{Where: map[Dimension]string{Conversation: group.Value}})
		if err != nil || len(groups) != 5 || group.Fresh != fresh[group.Value] || filtered.Fresh != group.Fresh {
			t.Errorf("%q has %d, and %d as a filter; want %d: %v", group.Value, group.Fresh, filtered.Fresh, fresh[group.Value], err)
		}
	}
}

func TestTurnsExplainAChangeOfModelAndARestart(t *testing.T) {
	l := open(t, storetest.New(t))
	rows := []*Row{
		turnRow(0, "ci", session, 9000, 0), turnRow(1, "ci", session, 5000, 0), turnRow(2, "ci", session, 10_000, 0),
		turnRow(3, "ci", session, 11_000, 10_000), turnRow(4, "ci", session, 12_000, 0),
	}
	rows[1].Turn.Subagent = "a1"
	rows[4].Labels[Model] = "other"
	commitAll(t, l, rows)
	turns, _, err := l.Turns(Filter{Where: map[Dimension]string{Conversation: session}}, ID{}, 10)
	var got []*CacheMiss
	for _, turn := range turns {
		got = append(got, turn.Turn.CacheMiss)
	}
	want := []*CacheMiss{nil, nil, {Cause: UnknownCause, Tokens: 9000}, nil, {Cause: MovedModel, Tokens: 11_000}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}
