package metrics

import (
	"strings"
	"sync"
)

// other is the label of all the names past the bound.
const other = "(other)"

// named keeps the series of each name, such as a model's. Names past maxNames share one set of series.
type named[T any] struct {
	maxNames int
	create   func(name string) T

	mu     sync.Mutex
	series map[string]T
}

func newNamed[T any](maxNames int, create func(string) T) *named[T] {
	return &named[T]{maxNames: maxNames, create: create, series: map[string]T{}}
}

func (n *named[T]) get(name string) T {
	n.mu.Lock()
	defer n.mu.Unlock()
	series, ok := n.series[name]
	if !ok && len(n.series) >= n.maxNames {
		name = other
		series, ok = n.series[name]
	}
	if !ok {
		name = strings.Clone(name) // The name may point into a request's body.
		series = n.create(strings.ToValidUTF8(name, "?"))
		n.series[name] = series
	}
	return series
}
