package scheduler

import "time"

// mostContexts bounds what a cache model remembers, so that a walk over it stays short.
const mostContexts = 4096

// An idleContext is the prompt of a finished turn, which the engine keeps until its room is needed.
type idleContext struct {
	// turn is the request that left it. It is zero for room that no turn is expected to read again.
	turn Request
	// prompt is its length as the engine counted it.
	prompt int64
	// size is the room that it takes. It shrinks when a later turn takes over its beginning.
	size      int64
	idleSince time.Time
	tenure    float64

	// depth is the size of all that was used after it. Each survey sets it anew.
	depth int64
	// next is the waiting turn that continues it, if any. Each survey sets it anew.
	next *Turn
}

// keptShare is how much of a context a cache of that size still has, from 0 to 1. An engine evicts a context's end first.
func (c *idleContext) keptShare(cacheSize int64) float64 {
	return min(max(float64(cacheSize-c.depth)/float64(c.size), 0), 1)
}

// cacheModel follows an engine's prefix cache, which evicts what was used least recently.
// A context is still there for as long as all that was used after it fits too.
type cacheModel struct {
	contexts []*idleContext // contexts is ordered from the oldest.
	// byID finds a context by its turn's ID, and by the ID of a parent that it took over.
	byID map[uint64]*idleContext
}

// add records a context that has just been used.
func (m *cacheModel) add(c *idleContext) {
	if same := m.byID[c.turn.ID]; same != nil {
		m.take(same, same.size)
	}
	m.contexts = append(m.contexts, c)
	m.byID[c.turn.ID] = c
	// An agent may fork a conversation, or give up a turn. Its next turn then has the same parent.
	if c.turn.Shared > 0 && m.byID[c.turn.Parent] == nil {
		m.byID[c.turn.Parent] = c
	}
}

// addAnonymous records room that has just been used, and that is not worth telling apart.
func (m *cacheModel) addAnonymous(size int64) {
	if last := len(m.contexts) - 1; last >= 0 && m.contexts[last].turn.ID == 0 {
		m.contexts[last].size += size
		return
	}
	m.contexts = append(m.contexts, &idleContext{size: size})
}

// take moves the beginning of a context to a turn that reads it. The rest stays where it is.
func (m *cacheModel) take(c *idleContext, size int64) {
	c.size -= min(size, c.size)
	if c.size > 0 {
		return
	}
	for _, id := range [...]uint64{c.turn.ID, c.turn.Parent} {
		if m.byID[id] == c {
			delete(m.byID, id)
		}
	}
}

// measure sets each context's depth, and forgets those that are empty or that lie deeper than the horizon.
func (m *cacheModel) measure(running, horizon int64) {
	depth := running
	firstKept := len(m.contexts)
	for i := len(m.contexts) - 1; i >= 0; i-- {
		c := m.contexts[i]
		if depth > horizon || len(m.contexts)-firstKept >= mostContexts {
			m.take(c, c.size)
		}
		if c.size == 0 {
			continue
		}
		c.depth = depth
		c.next = nil
		depth += c.size
		firstKept--
		m.contexts[firstKept] = c
	}
	clear(m.contexts[:firstKept])
	m.contexts = m.contexts[firstKept:]
}
