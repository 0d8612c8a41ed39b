package driver

import (
	"bytes"
	"cmp"
	"strconv"
)

// mostCacheTokens is beyond any real cache. A larger size is taken as unknown.
const mostCacheTokens = 1 << 40

// addCacheSize reads a sample that tells the size of a cache. An engine that
// runs data-parallel copies has a sample for each, and their caches add up.
func (m *Metrics) addCacheSize(role metricRole, line []byte, nameEnd int) {
	switch role {
	case cacheTokens:
		// The ranks of a tensor-parallel engine share one cache, and each may report it.
		rank := uint64(1) << uint(labelNumber(line, "dp_rank"))
		if m.countedRanks&rank == 0 {
			m.countedRanks |= rank
			m.addCacheTokens(sampleValue(line, nameEnd))
		}
	case hostCacheTokens:
		m.HasHostCache = m.HasHostCache || sampleValue(line, nameEnd) > 0
	case cacheConfig:
		if label(line, "enable_prefix_caching") == "False" {
			return
		}
		inBlocks := labelNumber(line, "num_gpu_blocks") * labelNumber(line, "block_size")
		m.addCacheTokens(cmp.Or(labelNumber(line, "kv_cache_size_tokens"), inBlocks))
		m.HasHostCache = m.HasHostCache || labelNumber(line, "kv_offloading_size") > 0
	case hostCacheConfig:
		m.HasHostCache = true
	}
}

func (m *Metrics) addCacheTokens(tokens float64) {
	if tokens > 0 && tokens < mostCacheTokens {
		m.CacheTokens += int64(tokens)
	}
}

// label returns the value of a sample's label, or "".
func label(line []byte, name string) string {
	for _, before := range []string{"{", ","} {
		if _, rest, found := bytes.Cut(line, []byte(before+name+`="`)); found {
			value, _, _ := bytes.Cut(rest, []byte(`"`))
			return string(value)
		}
	}
	return ""
}

// labelNumber is 0 for a label that is missing, or that is "None".
func labelNumber(line []byte, name string) float64 {
	number, _ := strconv.ParseFloat(label(line, name), 64)
	return number
}
