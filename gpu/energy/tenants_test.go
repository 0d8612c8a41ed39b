package energy

import (
	"testing"

	"launchpad/engine"
	"launchpad/gpu"
)

func TestTheEnginesOfAReplacementBelongToTheirModel(t *testing.T) {
	card := gpu.Device{Processes: []gpu.Process{{Groups: []int{1}}, {Groups: []int{2}}, {Groups: []int{3}}, {Groups: []int{4}}}}
	tenants := Tenants(card, []engine.Status{{
		Name:       "coder",
		Replicas:   []engine.ReplicaStatus{{Name: "coder#1", PID: 1}},
		Deployment: &engine.Deployment{Candidates: []engine.ReplicaStatus{{Name: "coder#1", PID: 2}}},
		Draining:   []engine.ReplicaStatus{{Name: "coder#1", PID: 3}},
	}})
	if len(tenants) != 2 || tenants[0].Model != "coder" || tenants[0].Processes != 3 || tenants[1].Processes != 1 {
		t.Errorf("got %+v", tenants)
	}
}
