package engine

import (
	"context"
	"fmt"
	"slices"

	"launchpad/engine/driver"
	"launchpad/engine/hostcache"
	"launchpad/engine/placement"
	"launchpad/internal/base/words"
)

// previewLaunches completes the engines of a plan that fits with what is decided
// at their launch: their host caches, and the flags that follow from the model's files.
func (m *Model) previewLaunches(ctx context.Context, s Spec, footprint placement.Footprint, preview *FitPreview) {
	fleet := m.fleet
	d := driver.Named(s.Engine)
	if !preview.Fits || !d.TakesHostCache() {
		return
	}
	launch := driver.Launch{Spec: s, Footprint: footprint, Checkpoint: d.ReadCheckpoint(ctx, fleet.opts.StateDir, s)}
	launch.Weights, _ = d.WeightsArgument(fleet.opts.StateDir, s)
	budget := fleet.hostCaches.Budget(m.stoppedBefore(s, preview.Strategy))
	for i := range preview.Engines {
		planned := &preview.Engines[i]
		if planned.Command == "" {
			continue
		}
		launch.Allocation = planned.allocation
		launch.HostCache = budget.Grant(d.HostCacheNeed(launch, fleet.boxWith(s)))
		planned.Command = d.PreviewLaunch(launch)
		planned.HostCacheBytes = launch.HostCache.Bytes
		if bytes := planned.HostCacheBytes; bytes > 0 {
			preview.addNote(fmt.Sprintf("An engine gets %s of the machine's memory as its host cache, for conversations that leave the GPU.", words.Bytes(bytes)))
		}
		for _, notice := range noticesAbout(launch, nil) {
			preview.addNote(notice.Text)
		}
	}
}

// stoppedBefore lists the engines that will have stopped by the time those of s start.
func (m *Model) stoppedBefore(s Spec, strategy Strategy) []hostcache.Holder {
	stopping := m.fleet.draining.list()
	if strategy == StrategySwap {
		m.mu.Lock()
		stopping = slices.Concat(stopping, m.diffLocked(s).unwanted)
		m.mu.Unlock()
	}
	var holders []hostcache.Holder
	for _, r := range stopping {
		holders = append(holders, r)
	}
	return holders
}

func (p *FitPreview) addNote(text string) {
	if !slices.Contains(p.Notes, text) {
		p.Notes = append(p.Notes, text)
	}
}
