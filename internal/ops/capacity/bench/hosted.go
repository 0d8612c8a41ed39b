package bench

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"launchpad/engine"
	"launchpad/internal/base/problem"
	"launchpad/internal/gateway"
)

// Hosted returns the function that finds a fleet's models, to be measured through a gateway.
func Hosted(fleet *engine.Fleet, g *gateway.Gateway) func(model string) (Engine, error) {
	return func(name string) (Engine, error) {
		model, found := fleet.Model(name)
		if !found {
			return nil, problem.NotFound("there is no hosted model named %q", name)
		}
		return &hosted{fleet: fleet, gateway: g, model: model}, nil
	}
}

type hosted struct {
	fleet   *engine.Fleet
	gateway *gateway.Gateway
	model   *engine.Model

	// mu guards sending, which counts the benchmark's own requests in the gateway.
	mu      sync.Mutex
	sending int
}

func (h *hosted) Load(ctx context.Context) (Subject, error) {
	info, err := h.model.Ready(ctx)
	if err != nil {
		return Subject{}, err
	}
	spec := h.model.Spec().Redacted()
	load := h.gateway.Snapshot(spec.Name)
	return Subject{
		Engine: spec.Engine, Source: spec.Source, Args: spec.Args, ContextTokens: info.ContextTokens,
		Replicas: load.Replicas, CacheTokens: load.GPUCache, HasHostCache: load.HasHostCache,
	}, nil
}

func (h *hosted) Send(ctx context.Context, turn Request, started func()) (Usage, error) {
	// Strings and numbers cannot fail to marshal.
	body, _ := json.Marshal(map[string]any{"model": h.model.Name(), "messages": turn.Messages, "max_tokens": turn.Output, "stream": true})
	h.count(1)
	defer h.count(-1)
	row, err := h.gateway.Bench(ctx, gateway.BenchTurn{Model: h.model.Name(), Session: turn.Session, Body: body, Started: started})
	if errors.Is(err, gateway.ErrBenchBusy) {
		return Usage{}, ErrBusy
	}
	if err != nil {
		return Usage{}, err
	}
	usage := Usage{Prompt: row.Tokens.Prompt(), Output: row.Tokens.Output}
	if row.FirstToken > 0 {
		usage.Answering = row.Took - row.FirstToken
	}
	if !row.CacheUnreported {
		usage.Cached = &row.Tokens.CacheRead
	}
	return usage, nil
}

func (h *hosted) count(change int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sending += change
}

// InUse counts the requests of the model, and of the others on its hardware. Any beyond the benchmark's own are clients'.
func (h *hosted) InUse() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	own := h.model.Status()
	requests := 0
	for _, model := range h.fleet.Models() {
		// The running requests are read before the waiting ones, so one that starts meanwhile is not counted twice.
		if status := model.Status(); model == h.model || shareHardware(own, status) {
			requests += status.InFlight + h.gateway.Waiting(status.Name)
		}
	}
	return requests > h.sending
}

// shareHardware reports whether two models have engines on one GPU, or both have one on this box's CPU.
func shareHardware(a, b engine.Status) bool {
	onCPU := func(r engine.ReplicaStatus) bool { return r.PID != 0 && len(r.GPUs) == 0 }
	for _, first := range a.Replicas {
		for _, second := range b.Replicas {
			sameGPU := slices.ContainsFunc(first.GPUs, func(uuid string) bool { return slices.Contains(second.GPUs, uuid) })
			if sameGPU || onCPU(first) && onCPU(second) {
				return true
			}
		}
	}
	return false
}
