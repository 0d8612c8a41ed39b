package app

import "testing"

func TestGarbageFollowsTheCollectorsWorkAndNotThePrompts(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		name          string
		live, scanned uint64
		want          int
	}{
		{"before the first collection", 0, 0, 100},
		{"an idle daemon", 12 * mib, 10 * mib, 100},
		{"a few large prompts", 64 * mib, 12 * mib, 50},
		{"a heap of prompts", 2000 * mib, 40 * mib, 10},
		{"a heap of pointers", 500 * mib, 500 * mib, 50},
	} {
		if got := garbagePercent(c.live, c.scanned); got != c.want {
			t.Errorf("%s: GOGC is %d, want %d", c.name, got, c.want)
		}
	}
}
