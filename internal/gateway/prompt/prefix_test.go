package prompt

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"launchpad/internal/dialect"
)

func saying(texts ...string) *dialect.Request {
	req := &dialect.Request{Choices: 1}
	for _, text := range texts {
		req.Messages = append(req.Messages, dialect.Message{Role: dialect.User, Parts: []dialect.Part{{Text: []byte(text)}}})
	}
	return req
}

// sharedTokens is how much of a previous prompt of 1,600 tokens the next is taken to begin with.
func sharedTokens(previous, next *dialect.Request) int64 {
	prefix, _ := Compare(previous, Turn{})
	_, shared := Compare(next, Turn{Prompt: 1600, Bytes: 6400, Prefix: prefix})
	return shared.Prompt
}

func TestOnlyThePartThatIsTheSameCountsAsShared(t *testing.T) {
	x, y := strings.Repeat("x", 3200), strings.Repeat("y", 3200)
	withTool := saying(x, y)
	withTool.Tools = []*dialect.Tool{{Name: []byte("read")}}
	for name, c := range map[string]struct {
		next *dialect.Request
		want int64
	}{
		"the same":           {saying(x, y), 1600},
		"a further message":  {saying(x, y, "more"), 1600},
		"a longer last text": {saying(x, y+"more"), 1600},
		"another ending":     {saying(x, x), 800},
		"a shorter one":      {saying(x), 800},
		"an unrelated one":   {saying(y, x), 0},
		"one byte in front":  {saying("!"+x, y), 0},
		"another tool":       {withTool, 0},
	} {
		if got := sharedTokens(saying(x, y), c.next); got != c.want {
			t.Errorf("%s shares %d tokens, want %d", name, got, c.want)
		}
	}
}

func TestNothingAfterAChangedByteCountsAsShared(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		text := strings.Repeat("a", 1+random.IntN(300))
		at := random.IntN(len(text))
		changed := text[:at] + "b" + text[at+1:]
		// The message's role takes one byte before the text.
		most := int64(1600 * (at + 1) / (len(text) + 1))
		if got := sharedTokens(saying(text), saying(changed)); got > most || got < most-100 {
			t.Fatalf("with byte %d of %d changed, %d tokens are shared; want just under %d", at, len(text), got, most)
		}
		if got := sharedTokens(saying(text), saying(text, changed)); got != 1600 {
			t.Fatalf("a prompt of %d bytes that was extended shares %d tokens", len(text), got)
		}
	}
}

func TestASparseEarlierTurnDoesNotMakeALaterOneLookShort(t *testing.T) {
	sparse := Turn{Prompt: 100, Bytes: 8000}
	size := Measure(saying(strings.Repeat(" ", 8000), strings.Repeat("word", 20_000)), sparse)
	if size.Likely < 10_000 {
		t.Errorf("80,000 more bytes are taken for %d tokens", size.Likely)
	}
}

func TestEachContextOfAConversationIsMatchedToItsOwnLastTurn(t *testing.T) {
	const key = 1
	memory := NewConversations()
	var lastID uint64
	// send returns the ID of the turn that a prompt is taken to extend, or 0.
	send := func(texts ...string) uint64 {
		conversation, _ := memory.Get(key)
		prefix, previous := Compare(saying(texts...), conversation.Turns...)
		lastID++
		memory.Remember(key, Turn{ID: lastID, Prompt: int64(len(strings.Join(texts, ""))), Prefix: prefix}, previous)
		if !previous.Extended {
			return 0
		}
		return previous.ID
	}
	system, main, agent := strings.Repeat("s", 1000), strings.Repeat("m", 3000), strings.Repeat("a", 500)
	got := []uint64{
		send(system, main), send(system, agent), send(system, agent, "more"), send(system, main, "more"),
		send(system, "a summary"), send(system, agent, "more", "more"), send(system, "a summary", "more"),
	}
	if want := []uint64{0, 0, 2, 1, 0, 3, 5}; !slices.Equal(got, want) {
		t.Errorf("the turns extend %v, want %v", got, want)
	}
	if conversation, _ := memory.Get(key); len(conversation.Turns) != 3 {
		t.Errorf("%d contexts are remembered", len(conversation.Turns))
	}
}
