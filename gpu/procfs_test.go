//go:build cgo

package gpu

import (
	"slices"
	"testing"
	"testing/fstest"
)

func TestAPIDCountsOnlyIfItNamesACUDAProcessHere(t *testing.T) {
	cuda := &fstest.MapFile{Data: []byte("7f00-7f10 r-xp 0 08:01 12 /usr/lib/libcuda.so.580.178.04\n")}
	proc := fstest.MapFS{
		"1/stat":  {Data: []byte("1 (launchpad) S 0 1 1")},
		"20/stat": {Data: []byte("20 (vllm) S 1 20 1")},
		"20/maps": {Data: []byte("7f00-7f10 r-xp 0 08:01 11 /usr/bin/python3\n")},
		"21/stat": {Data: []byte("21 (VLLM::Core) S 9 9) R 20 20 1")},
		"21/maps": cuda,
		"22/stat": {Data: []byte("22 (worker) S 21 22 22")},
		"22/maps": cuda,
		"30/stat": {Data: []byte("30 (loop) S 30 30 30")},
		"30/maps": cuda,
	}
	for name, c := range map[string]struct {
		pid  int
		want []int
	}{
		"an engine's child":                     {21, []int{20, 1}},
		"a worker in a session of its own":      {22, []int{22, 20, 1}},
		"a host's pid that is not here":         {626, nil},
		"a host's pid that is another's here":   {20, nil},
		"a process that seems to be its parent": {30, []int{30}},
	} {
		if got := groupsOf(proc, c.pid); !slices.Equal(got, c.want) {
			t.Errorf("%s: groups %v, want %v", name, got, c.want)
		}
	}
}
