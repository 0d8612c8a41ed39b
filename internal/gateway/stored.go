package gateway

import (
	"fmt"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/responses"
	"launchpad/internal/gateway/budget"
	"launchpad/internal/gateway/endpoint"
	"launchpad/internal/gateway/recent"
)

// storedResponse is a response of the Responses API that later requests may refer back to. It implements responses.Keeper.
type storedResponse struct {
	store *recent.Store
	owner string
	// input is the request's whole conversation, once storing is true.
	input   []recent.Ref
	storing bool
	// onKept is called with the names that Keep has added.
	onKept func(names []string)
}

func (s *storedResponse) Keeps() bool { return s.storing }

func (s *storedResponse) Keep(responseID string, output []responses.Item) {
	items := make([][]byte, len(output))
	for i, item := range output {
		items[i] = item.JSON
	}
	refs, ok := s.store.Add(s.owner, items)
	if !ok {
		return
	}
	names := []string{responseID}
	for i, item := range output {
		s.store.Name(s.owner, item.ID, refs[i:i+1])
		names = append(names, item.ID)
	}
	s.store.Name(s.owner, responseID, slices.Concat(s.input, refs))
	s.onKept(names)
}

// ownerOf has the caller's salt too, so that a new client finds nothing of a deleted one that had its name.
func ownerOf(r *request) string { return r.in.Caller.Client + "\x00" + r.in.Caller.Salt }

// answerCodec returns the codec that writes a request's answer.
func (g *Gateway) answerCodec(r *request) dialect.Codec {
	if r.in.Endpoint != endpoint.Responses {
		return r.in.Endpoint.Codec()
	}
	r.stored = &storedResponse{store: g.recent, owner: ownerOf(r)}
	r.stored.onKept = func(names []string) {
		g.tellOwner(opKeepResponse, func() any { return g.recent.Save(r.stored.owner, names) })
	}
	return responses.Codec{Keeper: r.stored}
}

// storeInput keeps the conversation as the client sent it, since the stages make their edits anew in each turn.
func (r *request) storeInput() {
	if s := r.stored; s != nil && r.parsed.Storable && int64(len(r.parsed.Body)) <= s.store.MaxBytes() {
		s.input, s.storing = s.store.Add(s.owner, responses.Input(r.parsed.Body))
	}
}

// resolveReferences gives a request that refers back a body with its whole conversation.
func (g *Gateway) resolveReferences(r *request) error {
	owner := ownerOf(r)
	find := func(id string) ([][]byte, bool) { return g.recent.Find(owner, id) }
	items, err := responses.Conversation(r.parsed.Body, find, g.whyGone())
	if err != nil {
		return err
	}
	size := len(r.parsed.Body)
	for _, item := range items {
		size += len(item) + len(",")
	}
	if limit := g.recent.MaxBytes(); int64(size-2*len(r.parsed.Body)) > limit {
		return dialect.BadRequest("input: refers to more than %d MiB of earlier items", limit>>20)
	}
	if err := r.in.Memory.Add(size); err != nil {
		return err
	}
	body := responses.AppendWithInput(make([]byte, 0, size), r.parsed.Body, items)
	r.parsed = nil
	budget.Recycle(r.in.Body)
	r.in.Body = body
	return nil
}

// whyGone tells a client why something that it refers to may be missing, and what to do.
func (g *Gateway) whyGone() string {
	const advice = `send the whole conversation in input, with "store": false`
	if g.recent.MaxBytes() == 0 {
		return "an administrator has turned the storing of responses off, so " + advice
	}
	return fmt.Sprintf("a response is kept for its own client, in memory, until a restart, a lack of room or %.0f hours without use; %s",
		recent.Lifetime.Hours(), advice)
}
