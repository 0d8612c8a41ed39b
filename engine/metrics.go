package engine

import (
	"bytes"
	"context"
	"errors"
	"math"
	"strconv"
	"time"
)

// calmScrapes is how many times less often an engine with room to spare is scraped.
const calmScrapes = 8

// Occupancy is what an engine's own metrics say of its load.
type Occupancy struct {
	Running int `json:"running"`
	Waiting int `json:"waiting" doc:"Requests queued inside the engine."`
	// KVUse is the share of the KV cache that requests hold, from 0 to 1. llama.cpp gives none.
	KVUse *float64 `json:"kv_use,omitempty"`

	work   float64 // changes whenever the engine computes
	output float64 // counts the tokens that it has made
	readAt time.Time
}

var errNoMetrics = errors.New("no known metrics")

func scrape(ctx context.Context, e *endpoint) (*Occupancy, error) {
	ctx, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	began := time.Now()
	text, err := e.fetch(ctx, "/metrics", nil)
	if err != nil {
		return nil, err
	}
	o, err := readMetrics(text)
	if err != nil {
		return nil, err
	}
	o.readAt = began
	return o, nil
}

// readMetrics picks a few samples out of Prometheus text, summed over their labels.
func readMetrics(text []byte) (*Occupancy, error) {
	var o Occupancy
	err := errNoMetrics
	for line := range bytes.Lines(text) {
		end := bytes.IndexAny(line, "{ ")
		if end < 0 {
			continue
		}
		switch string(line[:end]) {
		case "vllm:num_requests_running", "sglang:num_running_reqs", "llamacpp:requests_processing":
			o.Running += int(sampleValue(line, end))
		case "vllm:num_requests_waiting", "sglang:num_queue_reqs", "llamacpp:requests_deferred":
			o.Waiting, err = o.Waiting+int(sampleValue(line, end)), nil
		case "vllm:kv_cache_usage_perc", "vllm:gpu_cache_usage_perc", "sglang:token_usage":
			use := sampleValue(line, end)
			if o.work += use; o.KVUse == nil || use > *o.KVUse {
				o.KVUse = &use
			}
		case "vllm:generation_tokens_total":
			o.work += sampleValue(line, end)
			o.output += sampleValue(line, end)
		case "sglang:generation_tokens_total", "llamacpp:tokens_predicted_total":
			o.output += sampleValue(line, end)
		case "vllm:prompt_tokens_total", "sglang:realtime_tokens_total", "llamacpp:n_decode_total":
			o.work += sampleValue(line, end)
		}
	}
	if err != nil {
		return nil, err
	}
	return &o, nil
}

// sampleValue reads the number after a sample's name and labels, or else 0.
func sampleValue(line []byte, nameEnd int) float64 {
	for field := range bytes.FieldsSeq(line[max(nameEnd, bytes.LastIndexByte(line, '}')+1):]) {
		if v, err := strconv.ParseFloat(string(field), 64); err == nil && v >= 0 && !math.IsInf(v, 0) {
			return v
		}
		break
	}
	return 0
}

// follow scrapes an engine until ctx ends, or it turns out to have no metrics.
func (r *replica) follow(ctx context.Context, in *instance) {
	interval := r.model.fleet.opts.ScrapeInterval
	for ctx.Err() == nil {
		now, err := scrape(ctx, in.endpoint)
		if isMissing(err) || errors.Is(err, errNoMetrics) {
			return
		}
		if isShortage(err) {
			in.missedScrapes.Add(1)
		}
		r.update(ctx, func() {
			if now == nil {
				return
			}
			if in.occupancy != nil && now.work != in.occupancy.work {
				in.counted.Add(1)
			}
			if in.occupancy != nil && now.output != in.occupancy.output && now.Running > 1 {
				in.sharedOutput.Add(1)
			}
			if now.KVUse != nil {
				in.limit = adapt(in.limit, len(in.leases), in.occupancy, now)
			}
			in.occupancy = now
			r.model.countSlotsLocked()
		})
		for range calmScrapes {
			pause(ctx, interval)
			var pressed bool
			if r.update(ctx, func() { pressed = in.limit > 0 && 2*len(in.leases) >= in.limit }); pressed {
				break
			}
		}
	}
}

// life changes whenever the engine shows that it computes.
func (in *instance) life() uint64 { return in.progress.Load() + in.counted.Load() }
