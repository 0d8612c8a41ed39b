package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"launchpad/internal/ops/capacity/workload"
)

// script is what all the developers of one benchmark work from.
type script struct {
	generator    workload.Generator
	writer       *writer
	longestPause time.Duration
	// salt makes the prompts new to the engine's cache, though an earlier benchmark had the same seed.
	salt string
}

// developer works through conversations, one turn at a time.
type developer struct {
	script *script
	random *rand.Rand

	// number is that of the conversation in the generator.
	number       int
	conversation workload.Conversation
	system       string
	prompts      []*prompt
	// next is the turn to send, once pause has passed.
	next  int
	pause time.Duration
}

// prompt is the last text of a turn, and the prompt that it extends, if any.
type prompt struct {
	earlier *prompt
	text    string
	tokens  int
}

// candidates is how many moments a developer's start is chosen from.
const candidates = 16

// newDeveloper returns the developer with an index, in the middle of their working day. The length of
// their conversations decides a round, so chance does not choose it alone: the indices take the
// candidates' ranks in an order that gives any number of developers a fair mix of short and long.
func (s *script) newDeveloper(index int) *developer {
	var drawn []*developer
	for candidate := range candidates {
		drawn = append(drawn, s.atRandomMoment(index+candidate*1000*MaxDevelopers))
	}
	slices.SortStableFunc(drawn, func(a, b *developer) int { return a.prompts[a.next].tokens - b.prompts[b.next].tokens })
	_, share := math.Modf(0.5 + float64(index)*math.Phi)
	return drawn[int(share*candidates)]
}

// atRandomMoment returns a developer who began with a conversation some hours ago.
func (s *script) atRandomMoment(first int) *developer {
	d := &developer{script: s, random: rand.New(rand.NewPCG(s.generator.Seed, uint64(first)))}
	d.open(first)
	const usualAnswer = 5 * time.Second
	worked := 2*time.Hour + time.Duration(d.random.Int64N(int64(2*time.Hour)))
	for worked > d.pause {
		worked -= d.pause + usualAnswer
		d.advance()
	}
	d.pause -= max(worked, 0)
	return d
}

// open starts a conversation, and writes the texts of all its turns.
func (d *developer) open(number int) {
	w := d.script.writer
	d.number = number
	d.conversation = d.script.generator.Conversation(number)
	d.next = 0
	systemTokens := int(workload.SystemShare * float64(d.conversation[0].Prompt))
	d.system = w.text(d.random, systemTokens)
	d.prompts = nil
	for _, turn := range d.conversation {
		p := &prompt{}
		before := w.openingTokens + systemTokens
		// Scaling rounds the lengths, so a turn that extends its parent may seem to lack a token of it.
		if turn.Parent >= 0 && turn.Reused+1 >= d.conversation[turn.Parent].Prompt {
			p.earlier = d.prompts[turn.Parent]
			before = p.earlier.tokens + w.exchangeTokens
		}
		p.tokens = max(turn.Prompt, before+1)
		// In a small window, the template's own tokens can outgrow a conversation. It then ends early.
		if p.tokens+turn.Output > d.script.generator.Window && len(d.prompts) > 0 {
			break
		}
		p.text = w.text(d.random, p.tokens-before)
		d.prompts = append(d.prompts, p)
	}
}

// advance moves on to the turn after the next.
func (d *developer) advance() {
	d.next++
	if d.next == len(d.prompts) {
		d.open(d.number + MaxDevelopers)
	}
	d.pause = min(time.Duration(d.conversation[d.next].Pause*float64(time.Second)), d.script.longestPause)
}

// request returns a turn of the current conversation.
func (d *developer) request(turn int) Request {
	var texts []string
	for p := d.prompts[turn]; p != nil; p = p.earlier {
		texts = append(texts, p.text)
	}
	slices.Reverse(texts)
	session := fmt.Sprintf("%s-%d", d.script.salt, d.number)
	return Request{Session: session, Messages: chat(session, d.system, texts), Output: d.conversation[turn].Output}
}

// history returns the request that puts the conversation so far in the engine's cache, if it has begun.
func (d *developer) history() (_ Request, begun bool) {
	if d.next == 0 {
		return Request{}, false
	}
	request := d.request(d.conversation[d.next].Parent)
	request.Output = 1
	return request, true
}
