package capacity

import (
	"time"

	"launchpad/internal/gateway/scheduler"
)

// Report is every hosted model's capacity.
type Report struct {
	Days   int           `json:"days" doc:"The length of each model's period."`
	Models []ModelReport `json:"models"`
}

// ModelReport is one model's capacity.
type ModelReport struct {
	Model      string   `json:"model"`
	Overloaded bool     `json:"overloaded"`
	Overload   string   `json:"overload,omitempty" doc:"How it is overloaded."`
	Headroom   Headroom `json:"headroom"`
	Now        Load     `json:"now"`
	Recent     Figures  `json:"recent" doc:"The last 5 minutes."`
	Period     Figures  `json:"period"`
	SinceStart Figures  `json:"since_start" doc:"Since the daemon started."`
	Series     []Point  `json:"series" doc:"The period in steps of as many hours as it has days, the oldest first."`
}

// Load is a model's load at one moment.
type Load struct {
	Developers    int   `json:"developers" doc:"Those with a turn in the last 5 minutes."`
	Conversations int   `json:"conversations" doc:"Those with a turn in progress, or within max_wait."`
	WorkingSet    int64 `json:"working_set_tokens" doc:"The size of those conversations."`
	Benchmark     bool  `json:"benchmark,omitempty" doc:"The conversations and requests include a benchmark's."`

	GPUCache     int64  `json:"gpu_cache_tokens,omitempty" doc:"Left out if the engine does not tell it."`
	HasHostCache bool   `json:"has_host_cache"`
	HostBytes    uint64 `json:"host_cache_bytes,omitempty" doc:"Left out for an engine that Launchpad did not start."`
	HostCache    int64  `json:"host_cache_tokens,omitempty" doc:"What both caches keep together. It is learned when the host cache first overflows."`

	Slots       int                      `json:"slots"`
	Running     int                      `json:"running"`
	Waiting     int                      `json:"waiting"`
	WaitingFor  map[scheduler.Reason]int `json:"waiting_for" doc:"The waiting turns by their reason: slot, cache or rotation."`
	LongestWait float64                  `json:"longest_wait_seconds"`
}

// Figures sum up a length of time. A wait lasts until the turn's first token.
type Figures struct {
	Turns       int64   `json:"turns"`
	LateTurns   int64   `json:"late_turns" doc:"Those that waited for over 10 seconds."`
	WaitP50     float64 `json:"wait_p50_seconds"`
	WaitP90     float64 `json:"wait_p90_seconds"`
	LongestWait float64 `json:"longest_wait_seconds"`

	PromptTokens int64 `json:"prompt_tokens" doc:"Of the turns for which the engine reported its cache reads."`
	CacheReads   int64 `json:"cache_read_tokens"`
	LostReads    int64 `json:"lost_read_tokens" doc:"Tokens that repeated an earlier turn, but had been evicted."`

	SaturatedHours  float64 `json:"saturated_hours" doc:"The time for which some turn waited in the queue."`
	OverloadedHours float64 `json:"overloaded_hours"`

	PeakDevelopers    int   `json:"peak_developers"`
	PeakConversations int   `json:"peak_conversations"`
	PeakWorkingSet    int64 `json:"peak_working_set_tokens"`
}

// Point is one step of a period.
type Point struct {
	Start time.Time `json:"start"`
	Figures
}

// pointsInSeries is the number of steps in any period.
const pointsInSeries = 24

// Report describes each hosted model, with its history of some days from 1 to HistoryDays.
func (m *Monitor) Report(days int, now time.Time) Report {
	report := Report{Days: days, Models: []ModelReport{}}
	for _, model := range m.models() {
		r := m.describe(model, days, now)
		r.Headroom = m.evidence(model, now).headroom()
		report.Models = append(report.Models, r)
	}
	return report
}

func (m *Monitor) describe(model Model, days int, now time.Time) ModelReport {
	m.mu.Lock()
	defer m.mu.Unlock()
	w := m.watchLocked(model.Status.Name)
	r := ModelReport{Model: model.Status.Name, Overload: w.overload(model, now), Now: w.describe(model, now), SinceStart: w.total.figures()}
	r.Overloaded = r.Overload != ""
	r.Recent = new(w.recent(AtWork, now)).figures()

	first, step := firstHour(days, now), time.Duration(days)*day/pointsInSeries
	var period tally
	var steps [pointsInSeries]tally
	for _, record := range m.history.since(r.Model, days, now) {
		period.merge(&record.Tally)
		steps[record.Start.Sub(first)/step].merge(&record.Tally)
	}
	r.Period = period.figures()
	for i := range steps {
		r.Series = append(r.Series, Point{Start: first.Add(time.Duration(i) * step), Figures: steps[i].figures()})
	}
	return r
}

// evidence copies out what a model's headroom is worked out from, so that the forecast is made without the lock.
func (m *Monitor) evidence(model Model, now time.Time) *evidence {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := &evidence{model: model, setup: model.setup()}
	for _, record := range m.history.since(model.Status.Name, forecastDays, now) {
		e.week.merge(&record.Tally)
		if record.Setup == e.setup {
			e.sameSetup.merge(&record.Tally)
			e.learned = e.learned.updatedBy(record.Learned)
		}
	}
	e.learned = e.learned.updatedBy(model.learned())
	if w := m.watchLocked(model.Status.Name); w.overload(model, now) != "" {
		e.overloadedWith = w.developers(&model.Load, now)
	}
	return e
}

func (w *watch) describe(model Model, now time.Time) Load {
	s := &model.Load
	load := Load{
		Developers: w.developers(s, now), Benchmark: w.hasBench(s, now),
		GPUCache: s.GPUCache, HasHostCache: s.HasHostCache, HostCache: s.HostCache, HostBytes: model.setup().HostBytes,
		Slots: s.Slots, Running: s.Running, Waiting: len(s.Waiting), WaitingFor: map[scheduler.Reason]int{},
	}
	load.Conversations, load.WorkingSet = w.workingSet(s)
	for _, known := range reasons {
		load.WaitingFor[known.reason] = 0
	}
	for _, waiter := range s.Waiting {
		load.WaitingFor[waiter.Reason]++
		load.LongestWait = max(load.LongestWait, now.Sub(waiter.Since).Seconds())
	}
	return load
}

func (t *tally) figures() Figures {
	return Figures{
		Turns: t.Starts.count(), LateTurns: t.Late, LongestWait: t.LongestStart,
		WaitP50: min(t.Starts.quantile(0.5), t.LongestStart), WaitP90: min(t.Starts.quantile(0.9), t.LongestStart),
		PromptTokens: t.Reads.Prompt, CacheReads: t.Reads.Cached, LostReads: t.Reads.Lost,
		SaturatedHours: t.Saturated / time.Hour.Seconds(), OverloadedHours: t.Overloaded / time.Hour.Seconds(),
		PeakDevelopers: t.PeakDevelopers, PeakConversations: t.PeakConversations, PeakWorkingSet: t.PeakWorkingSet,
	}
}
