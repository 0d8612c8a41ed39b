package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"launchpad/gpu"
)

// Strategy is how a Spec takes effect.
type Strategy string

// The strategies.
const (
	StrategyUpdate  Strategy = "update"  // no engine has to start
	StrategyStart   Strategy = "start"   // no engine has to make way
	StrategyOverlap Strategy = "overlap" // the old engines serve until the new have passed their test
	StrategySwap    Strategy = "swap"    // the old engines stop first, and requests wait
)

// FitPreview is what deploying a Spec would do now. It holds no secrets.
type FitPreview struct {
	Fits     bool     `json:"fits"`
	Cause    string   `json:"cause,omitempty" doc:"Why it cannot be deployed."`
	Strategy Strategy `json:"strategy" enum:"update,start,overlap,swap"`
	// WeightBytes and MemoryBytes are estimates for one engine, and 0 when unknown.
	WeightBytes   uint64 `json:"weight_bytes"`
	MemoryBytes   uint64 `json:"memory_bytes"`
	DownloadBytes int64  `json:"download_bytes"`
	// Engines are those that would start.
	Engines []PlannedEngine `json:"engines"`
	Notes   []string        `json:"notes,omitempty"`
}

// PlannedEngine is one engine that a deployment would start or attach.
type PlannedEngine struct {
	GPUs        []string `json:"gpus,omitempty"`
	BytesPerGPU uint64   `json:"bytes_per_gpu,omitempty"`
	Command     string   `json:"command,omitempty"`
	URL         string   `json:"url,omitempty"`
}

// Preview checks that a valid Spec's program and weights can be had, and that
// it fits. It may ask the hub, and changes nothing.
func (f *Fleet) Preview(ctx context.Context, spec Spec) FitPreview {
	m, ok := f.Model(spec.Name)
	if !ok {
		m = newModel(f, spec.Name)
	}
	size, download, err := Weights{StateDir: f.opts.StateDir, Spec: spec}.estimate(ctx)
	p := m.plan(ctx, spec, size)
	p.DownloadBytes = download
	if err == nil && drivers[spec.Engine].args != nil {
		_, err = findProgram(f.opts.StateDir, spec)
	}
	if err != nil {
		p.Fits, p.Cause = false, err.Error()
	}
	return p
}

// plan decides how the model can get from its engines to those of spec.
func (m *Model) plan(ctx context.Context, spec Spec, size footprint) FitPreview {
	k := &m.fleet.rack
	m.mu.Lock()
	_, outgoing, missing := m.compareLocked(spec)
	var freed, draining []*claim
	var freedHost uint64
	outgoing = slices.DeleteFunc(outgoing, func(r *replica) bool { return r.spec.Engine == Attached })
	for _, r := range outgoing {
		if freed = append(freed, r.claim); r.claim == nil && r.serving != nil {
			freedHost += r.size.total
		}
	}
	m.mu.Unlock()
	for _, r := range m.fleet.leavers() {
		r.update(context.Background(), func() { draining = append(draining, r.claim) })
	}

	var snapshot gpu.Snapshot
	if slices.ContainsFunc(missing, Spec.isLocal) {
		snapshot = k.fresh(ctx)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	p, certain := layOut(missing, size, snapshot, k.claims, draining, hostMemory())
	switch {
	case len(missing) == 0:
		p.Strategy = StrategyUpdate
	case len(outgoing) == 0:
		p.Strategy = StrategyStart
	case p.Fits && certain:
		p.Strategy = StrategyOverlap
	default:
		p, _ = layOut(missing, size, snapshot, k.claims, append(draining, freed...), hostMemory()+freedHost)
		p.Strategy = StrategySwap
	}
	return p
}

// layOut places engines one after another. certain says that they are known to
// have room, and to need nothing that an older engine of the model may hold.
func layOut(specs []Spec, size footprint, snapshot gpu.Snapshot, claims, freed []*claim, host uint64) (p FitPreview, certain bool) {
	p, certain = FitPreview{Fits: true, WeightBytes: size.weights, MemoryBytes: size.total, Engines: []PlannedEngine{}}, true
	claims = slices.Clone(claims)
	note := func(text string) {
		if !slices.Contains(p.Notes, text) {
			p.Notes = append(p.Notes, text)
		}
	}
	for _, spec := range specs {
		if !spec.isLocal() {
			p.Engines = append(p.Engines, PlannedEngine{URL: spec.URL})
			continue
		}
		d := demandOf(spec, size)
		c, err := choose(spec.Name, d, snapshot, claims, freed)
		hasGPUs := len(snapshot.Devices) > 0
		switch {
		case err != nil:
		case c != nil:
			claims, certain = append(claims, c), certain && (c.whole || c.seats[0].bytes > 0)
		case spec.Engine == LlamaCpp:
			room := host
			if d.cards > 0 && hasGPUs {
				note("It does not fit on one GPU, so llama.cpp will spread it over the GPUs and the CPU.")
				certain = false
				for _, card := range cardsOf(snapshot, claims, freed) {
					room += card.bytes
				}
			} else if !hasGPUs {
				note("No GPU can be read, so it is checked against the machine's own memory.")
			}
			if size.weights > room {
				err = fmt.Errorf("does not fit: its weights take %s, and %s of memory is free", gigabytes(size.weights), gigabytes(room))
			}
			certain, host = certain && size.total <= host, less(host, size.total)
		case spec.Engine == Command:
			certain = certain && !hasGPUs
		default:
			note("Its GPUs are not known, so its fit was not checked.")
			certain = false
		}
		if err != nil {
			p.Fits, p.Cause = false, err.Error()
			return p, false
		}
		// A fixed address or container name is the old engine's until that stops.
		certain = certain && spec.URL == "" && (len(spec.Stop) == 0 || spec.mentions(idWord))
		p.Engines = append(p.Engines, planned(spec, c))
	}
	return p, certain
}

func planned(spec Spec, c *claim) PlannedEngine {
	at := address{port: portWord, socket: socketWord, key: keyWord, id: idWord, claim: c}
	argv, _ := commandLine(spec.Redacted(), drivers[spec.Engine].program.Program(), spec.Source, at)
	e := PlannedEngine{GPUs: c.uuids(), Command: strings.Join(argv, " ")}
	if c != nil {
		e.BytesPerGPU = c.seats[0].bytes
	}
	return e
}
