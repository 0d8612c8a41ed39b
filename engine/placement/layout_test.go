package placement

import (
	"testing"
	"time"

	"launchpad/gpu"
)

func oneCard(freeBytes uint64) gpu.Snapshot {
	return gpu.Snapshot{Devices: []gpu.Device{{UUID: "GPU-0a", MemoryTotalBytes: new(uint64(80e9)), MemoryFreeBytes: &freeBytes}}}
}

func TestALoadingEngineIsNotCountedTwiceNorAStrangerOverlooked(t *testing.T) {
	allocator := NewAllocator(func() gpu.Snapshot {
		snapshot := oneCard(70e9)
		snapshot.Time = time.Now()
		return snapshot
	})
	first, err := allocator.Allocate(t.Context(), "a", Demand{Cards: 1, Bytes: 35e9})
	if err != nil {
		t.Fatal(err)
	}
	if free := allocator.Layout(oneCard(50e9), nil).FreeBytes(); free != 35e9 {
		t.Errorf("while it loads, %d is free", free)
	}
	allocator.SetLoaded(first, true)
	if free := allocator.Layout(oneCard(5e9), []*Allocation{first}).FreeBytes(); free != 40e9 {
		t.Errorf("once it has stopped, %d is free", free)
	}
}
