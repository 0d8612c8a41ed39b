package capacity

import (
	"slices"
	"time"
)

// bucketEnds are the upper bounds of a histogram's buckets, in seconds. They are part of the store's format.
var bucketEnds = [...]float64{0.05, 0.1, 0.25, 0.5, 1, 2, 3, 5, 7, 10, 15, 20, 30, 45, 60, 90, 120, 180, 240, 300, 600, 1800}

// histogram counts lengths of time. The last bucket also has those that are longer.
type histogram [len(bucketEnds)]int64

func (h *histogram) add(length time.Duration) {
	i, _ := slices.BinarySearch(bucketEnds[:], length.Seconds())
	h[min(i, len(h)-1)]++
}

func (h *histogram) merge(other *histogram) {
	for i, count := range other {
		h[i] += count
	}
}

func (h *histogram) count() (total int64) {
	for _, count := range h {
		total += count
	}
	return total
}

func bucketStart(i int) float64 {
	if i == 0 {
		return 0
	}
	return bucketEnds[i-1]
}

// quantile returns the seconds that a share of the lengths are within, or 0 if there are none.
// It takes a bucket's lengths to be spread evenly.
func (h *histogram) quantile(share float64) float64 {
	rank := share * float64(h.count())
	for i, count := range h {
		if count > 0 && rank <= float64(count) {
			return bucketStart(i) + (bucketEnds[i]-bucketStart(i))*rank/float64(count)
		}
		rank -= float64(count)
	}
	return 0
}

// meanUpTo returns the mean length in seconds, with each one cut at limit.
func (h *histogram) meanUpTo(limit float64) float64 {
	sum := 0.0
	for i, count := range h {
		sum += float64(count) * min((bucketStart(i)+bucketEnds[i])/2, limit)
	}
	return sum / float64(max(h.count(), 1))
}

// shareOver returns the share of the lengths that are over so many seconds.
func (h *histogram) shareOver(limit float64) float64 {
	over := 0.0
	for i, count := range h {
		part := (bucketEnds[i] - limit) / (bucketEnds[i] - bucketStart(i))
		over += float64(count) * min(max(part, 0), 1)
	}
	return over / float64(max(h.count(), 1))
}
