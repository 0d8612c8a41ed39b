package upstream

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"launchpad/internal/dialect"
)

const (
	crashesAllowed = 2
	suspectsKept   = 10_000
	// quarantineTime is how long a request's crashes are remembered.
	quarantineTime = 24 * time.Hour
	// A probation ends probationOutput after the suspect's first output, and no suspect waits over probationWait for its own.
	probationOutput = time.Second
	probationWait   = 30 * time.Second
)

var errQuarantined = &dialect.Error{
	Status:  http.StatusUnprocessableEntity,
	Message: "the engine crashed twice while it had this request, so the request is not sent again; change it, or tell an administrator",
}

// quarantine keeps a request that crashes engines from doing so again and again.
//
// Every request in flight at a crash becomes a suspect, and one that is in flight at two
// is refused. So that the innocent are not caught with the guilty, suspects
// go back to a model one at a time, each on probation until it has had some output.
type quarantine struct {
	mu       sync.Mutex
	suspects *lru.Cache[uint64, suspect] // The key is a request's fingerprint.
	gates    map[string]*probationGate   // The key is a model's name.
}

type suspect struct {
	crashes   int
	lastCrash time.Time
	revisions []string // revisions are those of the models that crashed, which with fallbacks can be several.
}

func newQuarantine() *quarantine {
	suspects, _ := lru.New[uint64, suspect](suspectsKept) // It fails only on a size below 1.
	return &quarantine{suspects: suspects, gates: map[string]*probationGate{}}
}

// check reports whether a request is a suspect, and refuses one that has had its crashes.
// A model with other settings may cope with it, so there it is only a suspect.
func (q *quarantine) check(fingerprint uint64, revision func() string) (isSuspect bool, refusal *dialect.Error) {
	s, found := q.suspects.Get(fingerprint)
	if !found || time.Since(s.lastCrash) > quarantineTime {
		return false, nil
	}
	if s.crashes >= crashesAllowed && slices.Contains(s.revisions, revision()) {
		return true, errQuarantined
	}
	return true, nil
}

// acquit forgets a suspect that was answered whole.
func (q *quarantine) acquit(fingerprint uint64) { q.suspects.Remove(fingerprint) }

// noteCrash counts a crash against a request that was sent at that time, and refuses it if that was its last.
// trial is nil unless the request was a suspect already.
func (q *quarantine) noteCrash(fingerprint uint64, revision string, sent time.Time, trial *probation) *dialect.Error {
	q.mu.Lock()
	defer q.mu.Unlock()
	s, _ := q.suspects.Get(fingerprint)
	if time.Since(s.lastCrash) > quarantineTime {
		s = suspect{}
	}
	// Copies of a request that were in flight together saw the same crash.
	if sent.After(s.lastCrash) && !trial.blamesAnotherLocked() {
		s.crashes++
		s.lastCrash = time.Now()
		s.revisions = append(slices.Clip(s.revisions), revision)
		q.suspects.Add(fingerprint, s)
	}
	if s.crashes >= crashesAllowed {
		return errQuarantined
	}
	return nil
}

// probationGate admits one suspect at a time to a model. quarantine.mu guards its other fields.
type probationGate struct {
	place     *semaphore.Weighted
	current   *probation
	lastCrash time.Time // lastCrash is when a suspect on probation last saw the model crash.
}

// probation is one suspect's return to a model.
type probation struct {
	quarantine *quarantine
	gate       *probationGate
	passedAt   time.Time // passedAt is zero until the suspect has had output for probationOutput.
}

// beginProbation waits for the suspects ahead. If they take too long, this one goes beside them.
func (q *quarantine) beginProbation(ctx context.Context, model string, sink Sink) *probation {
	q.mu.Lock()
	if q.gates[model] == nil {
		q.gates[model] = &probationGate{place: semaphore.NewWeighted(1)}
	}
	p := &probation{quarantine: q, gate: q.gates[model]}
	q.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, probationWait)
	defer cancel()
	if p.gate.place.Acquire(ctx, 1) != nil {
		return p
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	p.gate.current = p
	go p.watch(sink)
	return p
}

// watch ends the probation once the suspect has had output for long enough.
func (p *probation) watch(sink Sink) {
	for range time.Tick(probationOutput / 10) {
		if p.review(sink) {
			return
		}
	}
}

// review reports whether the probation is over. It leaves the sink alone after that, since the next try may have begun.
func (p *probation) review(sink Sink) (over bool) {
	p.quarantine.mu.Lock()
	defer p.quarantine.mu.Unlock()
	if p.gate.current != p {
		return true
	}
	if first := sink.FirstOutput(); first.IsZero() || time.Since(first) < probationOutput {
		return false
	}
	p.passedAt = time.Now()
	p.endLocked()
	return true
}

func (p *probation) end() {
	p.quarantine.mu.Lock()
	defer p.quarantine.mu.Unlock()
	p.endLocked()
}

func (p *probation) endLocked() {
	if p.gate.current == p {
		p.gate.current = nil
		p.gate.place.Release(1)
	}
}

// blamesAnotherLocked reports whether a crash that this suspect saw falls on another:
// this one had passed its probation, and a later one had not. A nil probation blames nobody.
func (p *probation) blamesAnotherLocked() bool {
	switch {
	case p == nil:
		return false
	case p.passedAt.IsZero():
		p.gate.lastCrash = time.Now()
		return false
	}
	return p.gate.current != nil || p.gate.lastCrash.After(p.passedAt)
}
