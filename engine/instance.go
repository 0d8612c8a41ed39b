package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/placement"
	"launchpad/engine/process"
)

// An instance is one life of an engine.
type instance struct {
	client    *driver.Client
	startedAt time.Time

	// These are set at the launch. They are empty for an attached engine.
	process *process.Process
	output  *logTail
	// port is set if we chose one.
	port       string
	allocation *placement.Allocation
	// freeBytesBefore is the free memory of each of its GPUs just before it started.
	freeBytesBefore map[string]uint64
	// startLocks name the GPUs that are locked while it loads or stops.
	startLocks []string
	// releaseStartLocks lets the next engine start on those GPUs.
	releaseStartLocks func()
	// wasAdoptedLoaded is true if it served under an earlier daemon.
	wasAdoptedLoaded bool

	// These are set during the load, and so before the first lease.
	server  *driver.Server
	modelID string
	// passedProbe is true if the engine had to make a token before it took traffic.
	passedProbe bool
	readyAt     time.Time

	// outputReads grows with each read of output from any answer.
	outputReads atomic.Uint64
	// counterMoves grows when the engine's own counters are seen to move.
	counterMoves atomic.Uint64
	// sharedOutput grows when they show output while it runs several requests.
	sharedOutput atomic.Uint64
	// missedScrapes counts the readings of its metrics that a shortage of ours prevented.
	missedScrapes atomic.Uint64
	// slowestPrompt is the most nanoseconds that a prompt token was seen to take.
	slowestPrompt atomic.Int64
	// newestAnswered is the nanoseconds from startedAt to the sending of the latest request that has had output.
	newestAnswered atomic.Int64
	noTokenizer    atomic.Bool
	fate           atomic.Int32

	// lastLeaseEnded and leaseFailed each hold at most one signal.
	lastLeaseEnded chan struct{}
	leaseFailed    chan struct{}

	mu      sync.Mutex
	leases  map[*Lease]struct{}
	record  requestRecord
	metrics *driver.Metrics
	notices []Notice
	// occupancy is the part of metrics that a status shows.
	occupancy *Occupancy
	// slotLimit is the number of leases that its KV cache has room for. It is 0 if its metrics do not tell.
	slotLimit int
}

// These are the values of instance.fate.
const (
	fateRunning int32 = iota
	// fateLost says that the engine died, or was given up as hung.
	fateLost
	// fateStopped says that it was ended on purpose.
	fateStopped
)

// A requestRecord is how an instance's requests have gone.
type requestRecord struct {
	// leases is the number that are held now.
	leases       int
	anySucceeded bool
	// unverifiedFailures counts the failed requests that no health check has
	// followed yet. While there are any, the instance gets no lease.
	unverifiedFailures int
	// failuresInARow counts the latest requests that failed, from firstFailure to lastFailure.
	failuresInARow int
	firstFailure   time.Time
	lastFailure    time.Time
}

func newInstance(client *driver.Client) *instance {
	return &instance{
		client: client, startedAt: time.Now(), releaseStartLocks: func() {}, leases: map[*Lease]struct{}{},
		lastLeaseEnded: make(chan struct{}, 1), leaseFailed: make(chan struct{}, 1),
	}
}

// newLaunchedInstance returns the instance of a process that listens at url.
func newLaunchedInstance(launch driver.Launch, url string, p *process.Process, output *logTail) *instance {
	in := newInstance(driver.NewClient(url, launch.Socket, launch.Key))
	in.client.Launch = launch
	in.process = p
	in.output = output
	in.port = launch.Port
	in.allocation = launch.Allocation
	in.freeBytesBefore = launch.FreeBytes
	return in
}

// whileAlive returns a context that also ends when the engine's process does.
func (in *instance) whileAlive(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if in.process == nil {
		return ctx, cancel
	}
	unwatch := context.AfterFunc(in.process.Alive(), cancel)
	return ctx, func() {
		unwatch()
		cancel()
	}
}

func (in *instance) hasLoaded() bool { return !in.readyAt.IsZero() }

func (in *instance) hasExited() bool { return in.process != nil && in.process.Exited() }

// wasKilled reports whether a signal from outside ended the engine.
func (in *instance) wasKilled() bool {
	return in.hasExited() && (in.process.Signal() == syscall.SIGKILL || in.process.Signal() == syscall.SIGTERM)
}

// setFate records how the instance ended, unless that is known already.
func (in *instance) setFate(fate int32) { in.fate.CompareAndSwap(fateRunning, fate) }

// activity returns a number that changes whenever the engine shows that it computes.
func (in *instance) activity() uint64 { return in.outputReads.Load() + in.counterMoves.Load() }

func (in *instance) countTokens(ctx context.Context, chat []byte) (int64, error) {
	if in.noTokenizer.Load() {
		return 0, ErrNoTokenizer
	}
	count, err := in.server.CountTokens(ctx, in.client, chat)
	if errors.Is(err, ErrNoTokenizer) {
		in.noTokenizer.Store(true)
		return 0, ErrNoTokenizer
	}
	return count, err
}

func (in *instance) addLease(l *Lease) {
	in.mu.Lock()
	defer in.mu.Unlock()
	l.alone = len(in.leases) == 0
	in.leases[l] = struct{}{}
}

// A leaseOutcome is what a released lease tells about its engine.
type leaseOutcome int

const (
	leaseSucceeded leaseOutcome = iota
	leaseFailed
	leaseProvedNothing
)

// removeLease records the end of a lease. It reports false if that had ended before.
func (in *instance) removeLease(l *Lease, outcome leaseOutcome) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if _, held := in.leases[l]; !held {
		return false
	}
	delete(in.leases, l)
	if len(in.leases) == 0 {
		signal(in.lastLeaseEnded)
	}
	record := &in.record
	switch outcome {
	case leaseSucceeded:
		record.anySucceeded = true
		record.failuresInARow = 0
	case leaseFailed:
		record.lastFailure = time.Now()
		if record.failuresInARow == 0 {
			record.firstFailure = record.lastFailure
		}
		record.failuresInARow++
		record.unverifiedFailures++
		signal(in.leaseFailed)
	}
	return true
}

func (in *instance) requestRecord() requestRecord {
	in.mu.Lock()
	defer in.mu.Unlock()
	record := in.record
	record.leases = len(in.leases)
	return record
}

// verifyFailures notes that a health check has passed after that many failed requests.
func (in *instance) verifyFailures(count int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.record.unverifiedFailures -= count
}

// forgetFailures notes that the engine has made a token since its latest failed requests.
func (in *instance) forgetFailures() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.record.failuresInARow = 0
}

// waitingLeases lists the requests to which the engine owes bytes.
func (in *instance) waitingLeases() []*Lease {
	in.mu.Lock()
	defer in.mu.Unlock()
	var waiting []*Lease
	for l := range in.leases {
		if l.waiting.Load() {
			waiting = append(waiting, l)
		}
	}
	return waiting
}

// failLeases ends the requests on the instance, so that they can be tried elsewhere.
func (in *instance) failLeases(cause error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for l := range in.leases {
		l.fail(cause)
	}
}

// signal puts a signal in a channel of capacity 1, unless one is there.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
