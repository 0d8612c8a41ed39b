package driver

import (
	"strings"
	"testing"

	"launchpad/engine/hostcache"
	"launchpad/engine/placement"
	"launchpad/engine/weights/modelconfig"
	"launchpad/gpu"
)

func TestEachEngineIsToldItsHostCacheInItsOwnUnits(t *testing.T) {
	const cardBytes = 80e9
	card := gpu.Device{MemoryTotalBytes: new(uint64(cardBytes))}
	box := Box{Devices: []gpu.Device{card, card, card, card}, Engines: 2}
	share := placement.Share{Bytes: cardBytes, CardBytes: cardBytes}
	twoCards := &placement.Allocation{Whole: true, Shares: []placement.Share{share, share}}
	memory := hostcache.Memory{Total: 1000 * hostcache.GiB, Available: 980 * hostcache.GiB, SharedTotal: 500 * hostcache.GiB, SharedFree: 500 * hostcache.GiB}
	for _, c := range []struct {
		spec         Spec
		architecture string
		// flags ends the command, before the model's own args. Without it, there is no such flag.
		flags, note string
	}{
		{spec: Spec{Engine: VLLM}, flags: "--kv-offloading-size 225"},
		{spec: Spec{Engine: VLLM, Args: []string{"-dp", "2"}}, flags: "--kv-offloading-size 112.5"},
		{spec: Spec{Engine: VLLM, HostCacheGB: new(100.0)}, flags: "--kv-offloading-size 93.132"},
		{spec: Spec{Engine: VLLM, HostCacheGB: new(0.0)}},
		{spec: Spec{Engine: VLLM, Args: []string{"--kv_offloading_size=9"}}},
		{spec: Spec{Engine: VLLM, Args: []string{"--kv-transfer-config.kv_connector", "LMCacheMPConnector"}}},
		{spec: Spec{Engine: VLLM, Args: []string{"--no-enable-prefix-caching"}}, note: "prefix caching off"},
		{spec: Spec{Engine: VLLM, Args: []string{"--runner", "pooling"}}, note: "no conversations"},
		{spec: Spec{Engine: VLLM, Args: []string{"--nnodes", "2"}}, note: "other machines"},
		{spec: Spec{Engine: VLLM, Env: []string{"PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True"}}, note: "expandable_segments"},
		{spec: Spec{Engine: VLLM}, architecture: "Step5ForCausalLM", note: "vLLM cannot"},
		{spec: Spec{Engine: SGLang}, flags: "--enable-hierarchical-cache --hicache-size 161"},
		{spec: Spec{Engine: SGLang}, architecture: "DeepseekV4ForCausalLM", flags: "--enable-hierarchical-cache --hicache-ratio 3.834"},
		{spec: Spec{Engine: SGLang, HostCacheGB: new(50.0)}, architecture: "MiniCPMSALAForCausalLM", note: "SGLang cannot"},
		{spec: Spec{Engine: SGLang, Args: []string{"--disable-radix-cache"}}, note: "prefix caching off"},
		{spec: Spec{Engine: LlamaCpp}, flags: "--cache-ram 307200"},
		{spec: Spec{Engine: LlamaCpp, HostCacheGB: new(0.0)}, flags: "--cache-ram 0"},
		{spec: Spec{Engine: LlamaCpp, Args: []string{"-cram", "-1"}}},
		{spec: Spec{Engine: LlamaCpp, Args: []string{"--embeddings"}}, flags: "--cache-ram 0", note: "no conversations"},
	} {
		d := Named(c.spec.Engine)
		l := Launch{Spec: c.spec, Allocation: twoCards, Footprint: placement.Footprint{Weights: 60e9}}
		l.Checkpoint.Config = modelconfig.Config{Architectures: []string{c.architecture}}
		without, _ := d.CommandLine(l)
		l.HostCache = hostcache.NewAllocator(func() hostcache.Memory { return memory }).Budget(nil).Grant(d.HostCacheNeed(l, box))
		with, _ := d.CommandLine(l)
		added := strings.Join(with[len(without)-len(c.spec.Args):len(with)-len(c.spec.Args)], " ")
		if note := l.HostCache.Note; added != c.flags || !strings.Contains(note, c.note) || (note == "") != (c.note == "") {
			t.Errorf("%s %s %q: got %q and %q", d.Name, c.architecture, c.spec.Args, added, note)
		}
	}
}

func TestAGPUThatSharesTheMachinesMemoryGetsNoSecondCopy(t *testing.T) {
	box := Box{Devices: []gpu.Device{{UnifiedMemory: true}}}
	if need := vllmDriver.HostCacheNeed(Launch{}, box); need.Refusal == "" {
		t.Errorf("got %+v", need)
	}
}

func TestHostCacheGBIsChecked(t *testing.T) {
	for _, s := range []Spec{
		{Engine: VLLM, Source: "x", HostCacheGB: new(-1.0)},
		{Engine: VLLM, Source: "x", HostCacheGB: new(1.0), Args: []string{"--kv-offloading-size", "2"}},
		{Engine: Attached, URL: "http://127.0.0.1:1", HostCacheGB: new(1.0)},
	} {
		s.Name = "m"
		if err := Validate(s); err == nil || !strings.Contains(err.Error(), "host_cache_gb") {
			t.Errorf("%+v: %v", s, err)
		}
	}
	if SameLaunch(Spec{}, Spec{HostCacheGB: new(0.0)}) || !SameLaunch(Spec{HostCacheGB: new(1.0)}, Spec{HostCacheGB: new(1.0)}) {
		t.Error("only another size needs another engine")
	}
}
