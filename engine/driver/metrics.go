package driver

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"math"
	"strconv"
	"time"
)

// ErrNoMetrics says that the engine does not report its load.
var ErrNoMetrics = errors.New("no known metrics")

// Metrics is one reading of an engine's own metrics.
type Metrics struct {
	// ReadAt is when the reading was asked for.
	ReadAt time.Time
	// Running and Waiting count the requests that the engine works on, and those in its queue.
	Running int
	Waiting int
	// KVUse is the share of the KV cache that requests hold, from 0 to 1. It is nil if the engine does not say.
	KVUse *float64
	// Work changes whenever the engine computes.
	Work float64
	// Output grows with the tokens that the engine has made.
	Output float64
	// CacheTokens is the size of the KV cache that prefixes are kept in, or 0 if the engine does not say.
	CacheTokens int64
	// HasHostCache says that the engine keeps a second cache in host memory.
	HasHostCache bool

	// countedRanks has a bit for each data-parallel rank whose cache is in CacheTokens.
	countedRanks uint64
}

// A metricRole is a set of the things that one Prometheus sample tells.
type metricRole int

const (
	runningRequests metricRole = 1 << iota
	waitingRequests
	kvCacheUse
	workCounter
	outputCounter
	// cacheTokens and hostCacheTokens are the sizes of the two caches.
	cacheTokens
	hostCacheTokens
	// cacheConfig and hostCacheConfig have those sizes in their labels.
	cacheConfig
	hostCacheConfig
)

// metricRoles holds the samples of every server, because one that is not
// recognised may still be one of them, behind a proxy.
var metricRoles = func() map[string]metricRole {
	roles := map[string]metricRole{}
	for _, server := range servers {
		maps.Copy(roles, server.metrics)
	}
	return roles
}()

// Metrics reads the engine's /metrics.
func (c *Client) Metrics(ctx context.Context) (*Metrics, error) {
	ctx, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	began := time.Now()
	text, err := c.Fetch(ctx, "/metrics", nil)
	if IsMissing(err) {
		return nil, ErrNoMetrics
	}
	if err != nil {
		return nil, err
	}
	m, err := parseMetrics(text)
	if err != nil {
		return nil, err
	}
	m.ReadAt = began
	return m, nil
}

// parseMetrics picks the known samples out of Prometheus text, and sums each over its labels.
func parseMetrics(text []byte) (*Metrics, error) {
	var m Metrics
	var seen metricRole
	for line := range bytes.Lines(text) {
		nameEnd := bytes.IndexAny(line, "{ ")
		if nameEnd < 0 {
			continue
		}
		if role := metricRoles[string(line[:nameEnd])]; role != 0 {
			m.add(role, sampleValue(line, nameEnd))
			m.addCacheSize(role, line, nameEnd)
			seen |= role
		}
	}
	if seen&waitingRequests == 0 {
		return nil, ErrNoMetrics
	}
	return &m, nil
}

func (m *Metrics) add(role metricRole, value float64) {
	if role&runningRequests != 0 {
		m.Running += int(value)
	}
	if role&waitingRequests != 0 {
		m.Waiting += int(value)
	}
	if role&kvCacheUse != 0 && (m.KVUse == nil || value > *m.KVUse) {
		m.KVUse = &value
	}
	if role&(workCounter|kvCacheUse) != 0 { // The cache fills while a long prompt is read.
		m.Work += value
	}
	if role&outputCounter != 0 {
		m.Output += value
	}
}

// sampleValue returns the number after a sample's name and labels, or 0 if that is no count.
func sampleValue(line []byte, nameEnd int) float64 {
	fields := bytes.Fields(line[max(nameEnd, bytes.LastIndexByte(line, '}')+1):])
	if len(fields) == 0 {
		return 0
	}
	value, err := strconv.ParseFloat(string(fields[0]), 64)
	if err != nil || value < 0 || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0
	}
	return value
}
