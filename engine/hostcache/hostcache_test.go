package hostcache

import (
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"
)

// box has 1000 GiB, with the usual /dev/shm of half that.
var box = Memory{Total: 1000 * GiB, Available: 980 * GiB, SharedTotal: 500 * GiB, SharedFree: 500 * GiB}

func TestACacheIsSizedByTheMachineAndTheEnginesPartOfIt(t *testing.T) {
	container := box
	container.SharedTotal = 64 << 20
	container.SharedFree = 64 << 20
	busy := box
	busy.Available = 150 * GiB
	for name, c := range map[string]struct {
		memory Memory
		need   Need
		gib    uint64
		note   string
	}{
		"the whole box":           {box, Need{Part: 1}, 600, ""},
		"two cards of eight":      {box, Need{Part: 0.25}, 150, ""},
		"in shared memory":        {box, Need{Part: 0.5, InSharedMemory: true}, 225, ""},
		"a sliver of a card":      {box, Need{Part: 0.001, UsualBytes: 8 * GiB}, 8, ""},
		"beside other programs":   {busy, Need{Part: 1, OtherBytes: 10 * GiB}, 40, ""},
		"smaller than the GPU's":  {busy, Need{Part: 1, UsefulBytes: 60 * GiB}, 0, "the machine's memory can give it only"},
		"a container's /dev/shm":  {container, Need{Part: 1, InSharedMemory: true, UsefulBytes: GiB}, 0, "/dev/shm can give it only"},
		"unreadable memory":       {Memory{}, Need{Part: 1, UsualBytes: 8 * GiB, UsefulBytes: 1}, 0, "no host cache"},
		"refused":                 {box, Need{Part: 1, Refusal: "it cannot", Fixed: new(uint64(GiB))}, 0, "because it cannot."},
		"turned off":              {box, Need{Part: 1, Refusal: "it cannot", Fixed: new(uint64(0))}, 0, ""},
		"fixed":                   {box, Need{Part: 1, UsefulBytes: 60 * GiB, Fixed: new(uint64(5 * GiB))}, 5, ""},
		"fixed at more than fits": {busy, Need{Fixed: new(uint64(100 * GiB))}, 100, "to spare"},
		"left to the args":        {box, Need{Part: 1, SetByArgs: true}, 0, ""},
	} {
		grant := (&Budget{c.memory}).Grant(c.need)
		if grant.Bytes/GiB != c.gib || !strings.Contains(grant.Note, c.note) || (c.note == "") != (grant.Note == "") || grant.WritesFlags == c.need.SetByArgs {
			t.Errorf("%s: got %d GiB, %+v", name, grant.Bytes/GiB, grant)
		}
	}
}

type holder struct{ loaded bool }

func (h *holder) HasLoaded() bool { return h.loaded }

// The engines start, load and stop in any order, and the machine shows their memory only once they have taken it.
func TestEnginesTogetherNeverTakeTheReserve(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	held := map[*holder]Grant{}
	allocator := NewAllocator(func() Memory {
		reading := Budget{box}
		for h, grant := range held {
			if h.loaded && !grant.Need.GrowsWithUse {
				reading.take(grant)
			}
		}
		return reading.memory
	})
	holders := []*holder{{}, {}, {}, {}, {}}
	for range 5000 {
		h := holders[random.IntN(len(holders))]
		switch _, runs := held[h]; {
		case !runs:
			lazy := random.IntN(3) == 0
			held[h] = allocator.Grant(h, Need{Part: random.Float64(), GrowsWithUse: lazy, InSharedMemory: !lazy && random.IntN(2) == 0})
		case !h.loaded:
			h.loaded = true
		default:
			h.loaded = false
			delete(held, h)
			allocator.Release(h)
		}
		var all, shared uint64
		for _, grant := range held {
			all += grant.Bytes
			if grant.Need.InSharedMemory {
				shared += grant.Bytes
			}
		}
		if all > 880*GiB || shared > 451*GiB {
			t.Fatalf("%d GiB are granted, %d of them in shared memory", all/GiB, shared/GiB)
		}
	}
}

func TestAReplacementMayHaveTheCacheOfTheEngineThatStops(t *testing.T) {
	reading := box
	allocator := NewAllocator(func() Memory { return reading })
	old := &holder{loaded: true}
	need := Need{Part: 1, InSharedMemory: true}
	first := allocator.Grant(old, need)
	reading.Available -= first.Bytes
	reading.SharedFree -= first.Bytes
	beside := allocator.Budget(nil).Grant(need)
	after := allocator.Budget([]Holder{old}).Grant(need)
	if beside.Bytes >= GiB || after.Bytes != first.Bytes {
		t.Errorf("beside it %d, after it %d, of %d", beside.Bytes, after.Bytes, first.Bytes)
	}
}

func TestAControlGroupLimitsTheReading(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  Memory
	}{
		"none": {map[string]string{"proc/self/cgroup": "0::/\n"}, Memory{Total: 1024000, Available: 512000}},
		"a slice above the unit": {map[string]string{
			"proc/self/cgroup":                   "0::/a.slice/b\n",
			"sys/fs/cgroup/a.slice/b/memory.max": "max\n",
			"sys/fs/cgroup/a.slice/memory.max":   "9000\n",
			"sys/fs/cgroup/a.slice/memory.stat":  "anon 1000\nfile 5000\nshmem 500\n",
		}, Memory{Total: 9000, Available: 7500}},
		"a container under version 1": {map[string]string{
			"proc/self/cgroup":                           "5:cpu:/x\n4:memory:/docker/abc\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "4000\n",
			"sys/fs/cgroup/memory/memory.stat":           "rss 1\ntotal_rss 5000\n",
		}, Memory{Total: 4000}},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal: 1000 kB\nMemFree: 1 kB\nMemAvailable: 500 kB\n")}}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := readOwnMemory(root); got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
