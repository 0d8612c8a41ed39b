package energy

import (
	"math"

	"launchpad/meter"
)

// engineTimes holds the engine time that the scheduler measured, by model and then by client.
type engineTimes map[string]map[string]meter.EngineTime

func (m *Meter) engineTimes(b *bill) (engineTimes, error) {
	times := engineTimes{}
	err := m.ledger.Scan(hosted(b.wholeHours()), []meter.Dimension{meter.Model, meter.Client}, func(labels *meter.Labels, t *meter.Totals) {
		model, client := b.used.modelOf(labels[meter.Model]), labels[meter.Client]
		if times[model] == nil {
			times[model] = map[string]meter.EngineTime{}
		}
		times[model][client] = times[model][client].Add(t.EngineTime)
	})
	return times, err
}

// weigher returns a function that corrects a client's work on a model by how long its requests
// took, beside those of all the model's clients. A client with no measured request counts as average.
func (times engineTimes) weigher(model string) func(client string, work int64) int64 {
	var all meter.EngineTime
	for _, t := range times[model] {
		all = all.Add(t)
	}
	return func(client string, work int64) int64 {
		own := times[model][client]
		if own.Work <= 0 || all.Micros <= 0 {
			return work
		}
		factor := float64(own.Micros) / float64(own.Work) / (float64(all.Micros) / float64(all.Work))
		return int64(min(math.Ceil(float64(work)*factor), maxClientTokens))
	}
}
