// Package workload makes up conversations that have the shape of a coding agent's: a long
// opening, a prompt that grows with each tool result, short answers, pauses, compactions and
// side branches. The same seed always gives the same conversations.
package workload

import "math/rand/v2"

// Turn is one request of a conversation.
type Turn struct {
	// Prompt and Output are the lengths of the request and of its answer, in tokens.
	Prompt, Output int
	// Pause is the seconds from the end of the previous answer to this request.
	Pause float64
	// The prompt opens with the first Reused tokens of the prompt of turn Parent.
	// Parent is -1 if it shares nothing.
	Parent, Reused int
	// CallsTool is true if the answer ends in a tool call, so that a program sends the next turn.
	CallsTool bool
}

// Conversation is the turns of one session, in the order in which they are sent.
type Conversation []Turn

// fullSizeWindow is the smallest window in which an agent works at its usual sizes.
const fullSizeWindow = 64_000

// MinWindow is the smallest window that conversations can be scaled down to.
const MinWindow = 512

// Generator makes conversations. The zero value is ready to use.
type Generator struct {
	Seed uint64
	// Window is the model's context window in tokens, at least MinWindow, or 0 for no limit.
	// Every prompt fits in it with its answer. As an agent does, a conversation compacts sooner
	// in a smaller window. In one too small for an agent, all its lengths shrink by Scale.
	Window int
}

// Scale is the share of their usual lengths that prompts and answers have. Pauses never change.
func (g Generator) Scale() float64 {
	if g.Window == 0 {
		return 1
	}
	return min(1, float64(g.Window)/fullSizeWindow)
}

// Conversation returns the nth conversation, which depends only on n and the generator's fields.
func (g Generator) Conversation(n int) Conversation {
	window := largestContext
	if g.Window != 0 {
		window = min(window, max(g.Window, fullSizeWindow))
	}
	random := rand.New(rand.NewPCG(g.Seed, uint64(n)))
	return newSession(random, window).play().scaled(g.Scale())
}

// Conversations returns the first count conversations.
func (g Generator) Conversations(count int) []Conversation {
	all := make([]Conversation, count)
	for n := range all {
		all[n] = g.Conversation(n)
	}
	return all
}

// scaled shrinks the lengths in place. Every turn keeps a token of its own, and one of answer.
func (c Conversation) scaled(scale float64) Conversation {
	shrink := func(tokens int) int { return int(float64(tokens) * scale) }
	for i := range c {
		turn := &c[i]
		turn.Prompt = shrink(turn.Prompt)
		turn.Output = max(shrink(turn.Output), 1)
		turn.Reused = min(shrink(turn.Reused), turn.Prompt-1)
	}
	return c
}
