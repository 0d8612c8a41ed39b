package engine

import (
	"slices"

	"launchpad/engine/driver"
	"launchpad/internal/dialect"
)

// Adapters names the model's LoRA adapters: those that all of its engines
// list, since any of them may get a request. Until one has loaded, they are those in its args.
func (m *Model) Adapters() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.adaptersLocked()
}

func (m *Model) adaptersLocked() []string {
	var shared []driver.Adapter
	loaded := false
	for _, r := range m.replicas {
		switch info := r.currentInfo(); {
		case info.Concurrency == 0: // It has never loaded.
		case loaded:
			shared = slices.DeleteFunc(shared, func(a driver.Adapter) bool { return !slices.Contains(info.Adapters, a) })
		default:
			shared = slices.Clone(info.Adapters)
			loaded = true
		}
	}
	if !loaded {
		return driver.ExpectedAdapters(m.spec)
	}
	var names []string
	for _, adapter := range shared {
		names = append(names, adapter.Name)
	}
	return names
}

// BaseOf finds the first model that has an adapter of that name.
func (f *Fleet) BaseOf(adapter string) (*Model, bool) {
	for _, m := range *f.models.Load() {
		if slices.Contains(m.Adapters(), adapter) {
			return m, true
		}
	}
	return nil, false
}

// AdapterProfile is the profile under which the engine answers with an adapter. It reports false if there is no such adapter.
func (i Info) AdapterProfile(name string) (dialect.Profile, bool) {
	for _, adapter := range i.Adapters {
		if adapter.Name == name {
			profile := i.Profile
			profile.Model = adapter.Model
			profile.Fields = adapter.Fields
			return profile, true
		}
	}
	return dialect.Profile{}, false
}
