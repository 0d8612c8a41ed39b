package media

import (
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/semaphore"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/stage/media/pdftext"
)

const (
	// convertedBytes bounds the texts of PDFs and the converted images that are kept, and convertedFor is how long one is after its last use.
	convertedBytes = 64 << 20
	convertedFor   = time.Hour
	// keptPerClient is the number of descriptions, and of notes, that are kept for each client.
	keptPerClient = 1024
	// conversionsAtOnce bounds the PDFs and images that are being decoded for all clients together.
	conversionsAtOnce = 2
)

// Store remembers, in memory only, what was made of each image and PDF, since an agent sends them again in every turn.
type Store struct {
	pdfs       pdftext.Reader
	converting *semaphore.Weighted
	// converted is shared by all clients, because what is lost from it comes out the same when it is made again.
	converted func() *otter.Cache[key, result]
	clients   sync.Map // clients holds a *clientStore for each name.
}

// NewStore returns a store that takes no memory until it is used.
func NewStore(pdfs pdftext.Reader) *Store {
	return &Store{
		pdfs:       pdfs,
		converting: semaphore.NewWeighted(conversionsAtOnce),
		converted: sync.OnceValue(func() *otter.Cache[key, result] {
			const entryBytes = 256
			return otter.Must(&otter.Options[key, result]{
				MaximumWeight:    convertedBytes,
				Weigher:          func(_ key, r result) uint32 { return uint32(entryBytes + len(r.text)) },
				ExpiryCalculator: otter.ExpiryAccessing[key, result](convertedFor),
			})
		}),
	}
}

// clientStore holds what would not come out the same again, where no other client can push it out.
type clientStore struct {
	shared       *Store
	working      *semaphore.Weighted
	descriptions *lru.Cache[key, result]
	// notes holds what the model was shown in place of something that could not be made in that turn.
	notes *lru.Cache[place, result]
}

// place is some content in one message of a conversation.
type place struct {
	key     key
	message int
}

func (it *item) place() place { return place{it.key, it.span.Message} }

func (s *Store) client(name string) *clientStore {
	found, ok := s.clients.Load(name)
	if !ok {
		// Making a cache fails only on a size below 1.
		descriptions, _ := lru.New[key, result](keptPerClient)
		notes, _ := lru.New[place, result](keptPerClient)
		found, _ = s.clients.LoadOrStore(name, &clientStore{s, semaphore.NewWeighted(1), descriptions, notes})
	}
	return found.(*clientStore)
}

// keyOf includes the client, so that none can learn from a quick answer what another has sent.
func (s *Stage) keyOf(span dialect.Span, purpose ...any) (k key) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %v\n", s.Client, purpose)
	hash.Write(span.Text)
	hash.Sum(k[:0])
	return k
}

// recall gives the items the results that are known, and returns the rest.
func (c *clientStore) recall(items []*item) (pending []*item) {
	for _, it := range items {
		if it.result != nil {
			continue
		}
		if known, ok := c.lookUp(it); ok {
			it.result = &known
		} else {
			pending = append(pending, it)
		}
	}
	return pending
}

// lookUp keeps to a note once the model has answered on it, since any change would spoil the prefix cache from there on.
func (c *clientStore) lookUp(it *item) (result, bool) {
	if note, failed := c.notes.Get(it.place()); failed && it.answered {
		return note, true
	}
	c.notes.Remove(it.place())
	if it.described {
		return c.descriptions.Get(it.key)
	}
	return c.shared.converted().GetIfPresent(it.key)
}

// keep records the result of some items that have the same content.
func (c *clientStore) keep(same []*item, made result) {
	if first := same[0]; first.described {
		c.descriptions.Add(first.key, made)
	} else {
		c.shared.converted().Set(first.key, made)
	}
	for _, it := range same {
		it.result = &made
	}
}
