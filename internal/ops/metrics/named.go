package metrics

import (
	"strings"
	"sync"
)

// other is the label of all the names past the bound.
const other = "(other)"

// named makes the series of a bounded number of names.
type named[T any] struct {
	most   int
	create func(name string) T

	mu     sync.Mutex
	series map[string]T
}

func newNamed[T any](most int, create func(string) T) *named[T] {
	return &named[T]{most: most, create: create, series: map[string]T{}}
}

func (n *named[T]) get(name string) T {
	n.mu.Lock()
	defer n.mu.Unlock()
	series, ok := n.series[name]
	if !ok && len(n.series) >= n.most {
		name = other
		series, ok = n.series[name]
	}
	if !ok {
		name = strings.Clone(name) // it may point into a request
		series = n.create(strings.ToValidUTF8(name, "?"))
		n.series[name] = series
	}
	return series
}
