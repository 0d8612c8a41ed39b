package driver

import (
	"testing"

	"launchpad/engine/placement"
)

func TestAnEngineThatSpansHostsIsNotPlacedOnOurCards(t *testing.T) {
	for _, c := range []struct {
		spec  Spec
		cards int
	}{
		{Spec{Engine: VLLM, Args: []string{"-tp", "8", "-pp", "2"}}, 16},
		{Spec{Engine: VLLM, Args: []string{"-tp", "8", "-pp", "2", "--distributed-executor-backend=ray"}}, 0},
		{Spec{Engine: LlamaCpp, Args: []string{"--rpc", "a:50052,b:50052"}}, 0},
	} {
		if got := Named(c.spec.Engine).Demand(c.spec, placement.Footprint{Total: 1 << 40}).Cards; got != c.cards {
			t.Errorf("%v asks for %d cards, want %d", c.spec.Args, got, c.cards)
		}
	}
}
