package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
)

// series sends samples that share some labels.
type series struct {
	to            chan<- prometheus.Metric
	names, values []string
}

func (s series) with(name, value string) series {
	return series{s.to, append(slices.Clip(s.names), name), append(slices.Clip(s.values), value)}
}

func (s series) gauge(name, help string, value float64) {
	s.send(prometheus.GaugeValue, name, help, value)
}

func (s series) counter(name, help string, value float64) {
	s.send(prometheus.CounterValue, name, help, value)
}

func (s series) send(kind prometheus.ValueType, name, help string, value float64) {
	description := prometheus.NewDesc(prefix+name, help, s.names, nil)
	sample, err := prometheus.NewConstMetric(description, kind, value, s.values...)
	if err == nil {
		s.to <- sample
	}
}

// reading sends a gauge, unless its value is unknown.
func reading[N uint32 | uint64 | float64](s series, name, help string, value *N, scale float64) {
	if value != nil {
		s.gauge(name, help, float64(*value)*scale)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
