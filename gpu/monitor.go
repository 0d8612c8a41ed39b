package gpu

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os/exec"
	"sync"
	"time"

	"launchpad/internal/base/childenv"
)

// SamplerCommand is the subcommand of our own binary that must call RunSampler.
const SamplerCommand = "gpu-sampler"

// sampleInterval is the time between the sampler's snapshots.
const sampleInterval = 2 * time.Second

// Options configure a Monitor. The zero value is right for the daemon.
type Options struct {
	Log *slog.Logger
	// Command runs the sampler. The default is this binary with SamplerCommand.
	Command []string
	// Timeout is the silence after which the sampler counts as hung. The default is 20 seconds.
	Timeout time.Duration
	// Retry is the pause before a sampler that ended is run again. The default is 30 seconds.
	Retry time.Duration
}

// Monitor keeps the latest readings. It is safe for concurrent use.
type Monitor struct {
	opts     Options
	readings chan Snapshot

	mu     sync.Mutex
	latest Snapshot
}

// NewMonitor returns a monitor that reads nothing until Run.
func NewMonitor(opts Options) *Monitor {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	opts.Timeout = cmp.Or(opts.Timeout, 20*time.Second)
	opts.Retry = cmp.Or(opts.Retry, 30*time.Second)
	if opts.Command == nil {
		// Unlike the binary's path, this survives an upgrade in place.
		opts.Command = []string{"/proc/self/exe", SamplerCommand}
	}
	return &Monitor{
		opts: opts, readings: make(chan Snapshot, 32),
		latest: Snapshot{Devices: []Device{}, Pending: true, Cause: "the first reading has not arrived yet"},
	}
}

// Snapshot returns at once. Its slices must not be changed.
func (m *Monitor) Snapshot() Snapshot {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.latest
}

// Readings delivers each snapshot as the sampler gave it, never a stale one, to
// one receiver. A receiver that falls a minute behind misses some.
func (m *Monitor) Readings() <-chan Snapshot { return m.readings }

// Run keeps a sampler running until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	for {
		gone := m.follow(ctx, func(s Snapshot) bool {
			m.record(s)
			return true
		})
		// A sampler stuck in the driver outlives SIGKILL. Do not pile up more.
		select {
		case <-gone:
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(m.opts.Retry):
		case <-ctx.Done():
			return
		}
	}
}

// Once takes a single snapshot, without Run.
func (m *Monitor) Once(ctx context.Context) Snapshot {
	m.follow(ctx, func(s Snapshot) bool {
		m.record(s)
		return false
	})
	return m.Snapshot()
}

// follow runs one sampler and passes on its snapshots while take wants more. A
// sampler's failure is passed on as a snapshot with a Cause. The channel is
// closed when the process is gone.
func (m *Monitor) follow(ctx context.Context, take func(Snapshot) bool) <-chan struct{} {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	snapshots := make(chan Snapshot)
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		emit := func(s Snapshot) {
			select {
			case snapshots <- s:
			case <-ctx.Done():
			}
		}
		if err := m.sample(ctx, emit); err != nil && ctx.Err() == nil {
			emit(Snapshot{Cause: "the GPU sampler failed: " + err.Error(), Fault: Broken})
		}
	}()
	for {
		select {
		case s := <-snapshots:
			if take(s) {
				continue
			}
		case <-time.After(m.opts.Timeout):
			take(Snapshot{Cause: fmt.Sprintf("the NVIDIA driver has not answered for %s", m.opts.Timeout), Fault: Broken})
		case <-gone:
		case <-ctx.Done():
		}
		return gone
	}
}

// sample runs the sampler to its end. Should we die first, its next write fails and ends it.
func (m *Monitor) sample(ctx context.Context, emit func(Snapshot)) error {
	cmd := exec.CommandContext(ctx, m.opts.Command[0], m.opts.Command[1:]...)
	cmd.Env = childenv.Inherited()
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	lines := bufio.NewScanner(out)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		var s Snapshot
		if json.Unmarshal(lines.Bytes(), &s) == nil {
			emit(s)
		}
	}
	return cmd.Wait()
}

// record keeps the last good devices, marked stale, when s has none.
func (m *Monitor) record(s Snapshot) {
	select {
	case m.readings <- s:
	default:
	}
	s.Xids = nil
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.Cause != "" && s.Cause != m.latest.Cause {
		level := slog.LevelInfo
		if s.Fault != "" {
			level = slog.LevelWarn
		}
		m.opts.Log.Log(context.Background(), level, "no GPU readings", "cause", s.Cause)
	}
	m.latest.Pending = false
	if len(s.Devices) > 0 {
		m.latest = s
	} else {
		m.latest.Cause = s.Cause
		m.latest.Fault = s.Fault
		m.latest.Stale = len(m.latest.Devices) > 0
	}
}
