package metrics

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"launchpad/meter"
)

// These bound how many names have series of their own.
const (
	maxModels  = 100
	maxClients = 500
)

var (
	tokenKinds = [...]string{"fresh_input", "cache_read", "cache_write", "output"}
	outcomes   = [...]meter.Outcome{meter.Answered, meter.Cancelled, meter.Failed, meter.Refused}
	seconds    = []float64{.01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320, 640}
)

// requests holds each name's series ready, so that counting a row hashes two names and no label set.
type requests struct {
	models  *named[*modelSeries]
	clients *named[*usage]
	errors  *prometheus.CounterVec
}

type usage struct {
	requests map[meter.Outcome]prometheus.Counter
	tokens   [len(tokenKinds)]prometheus.Counter
	cost     prometheus.Counter
}

type modelSeries struct {
	*usage
	list, cacheHits, estimated, unreported prometheus.Counter
	queued, firstToken, took               prometheus.Observer
	repairs                                *prometheus.CounterVec
}

func newRequests(registry prometheus.Registerer) *requests {
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	histogram := func(name, help string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: seconds}, []string{"model"})
	}
	usageBy := func(start, label string) func(string) *usage {
		requests := counter(start+"requests_total", "Requests that have ended.", label, "outcome")
		tokens := counter(start+"tokens_total", "Tokens that were metered.", label, "kind")
		cost := counter(start+"cost_dollars_total", "Estimated cost, as it was priced at the time.", label)
		return func(name string) *usage {
			u := &usage{requests: map[meter.Outcome]prometheus.Counter{}, cost: cost.WithLabelValues(name)}
			for _, outcome := range outcomes {
				u.requests[outcome] = requests.WithLabelValues(name, string(outcome))
			}
			for i, kind := range tokenKinds {
				u.tokens[i] = tokens.WithLabelValues(name, kind)
			}
			return u
		}
	}
	var (
		modelUsage = usageBy("", "model")
		list       = counter("list_price_dollars_total", "What the requests would cost with no prompt cache.", "model")
		cacheHits  = counter("response_cache_hits_total", "Requests that the response cache answered.", "model")
		estimated  = counter("estimated_requests_total", "Requests whose token counts never came.", "model")
		unreported = counter("cache_unreported_requests_total", "Requests for which the engine gave no count of cached tokens.", "model")
		repairs    = counter("repairs_total", "Requests in which Launchpad mended something.", "model", "kind")
		queued     = histogram("queue_wait_seconds", "From arrival to the request's turn.")
		firstToken = histogram("time_to_first_token_seconds", "From arrival to the first content.")
		took       = histogram("request_duration_seconds", "From arrival to the end of an answer.")
	)
	return &requests{
		errors:  counter("request_errors_total", "Requests that were refused or failed, by HTTP status.", "status"),
		clients: newNamed(maxClients, usageBy("client_", "client")),
		models: newNamed(maxModels, func(name string) *modelSeries {
			return &modelSeries{
				usage:      modelUsage(name),
				list:       list.WithLabelValues(name),
				cacheHits:  cacheHits.WithLabelValues(name),
				estimated:  estimated.WithLabelValues(name),
				unreported: unreported.WithLabelValues(name),
				repairs:    repairs.MustCurryWith(prometheus.Labels{"model": name}),
				queued:     queued.WithLabelValues(name),
				firstToken: firstToken.WithLabelValues(name),
				took:       took.WithLabelValues(name),
			}
		}),
	}
}

// Count adds a settled row.
func (r *requests) Count(row *meter.Row) {
	model := r.models.get(row.Labels[meter.Model])
	cost := row.Cost.InexactFloat64()
	model.add(row, cost)
	r.clients.get(row.Labels[meter.Client]).add(row, cost)
	addPositive(model.list, row.List.InexactFloat64())
	for _, kind := range row.CountedRepairs() {
		model.repairs.WithLabelValues(string(kind)).Inc()
	}
	// A benchmark overloads its model on purpose, so its waits and hang-ups must raise no alert.
	if row.Superseded || row.Labels[meter.Client] == meter.BenchClient {
		return
	}
	if row.TokensEstimated {
		model.estimated.Inc()
	}
	if row.CacheUnreported {
		model.unreported.Inc()
	}
	switch {
	case row.Outcome == meter.Failed, row.Outcome == meter.Refused:
		r.errors.WithLabelValues(strconv.Itoa(row.HTTPStatus)).Inc()
	case row.Cache != "":
		model.cacheHits.Inc()
	case row.Outcome == meter.Answered:
		model.queued.Observe(row.Queued.Seconds())
		model.took.Observe(row.Took.Seconds())
		if row.FirstToken > 0 {
			model.firstToken.Observe(row.FirstToken.Seconds())
		}
	}
}

func (u *usage) add(row *meter.Row, cost float64) {
	if counter := u.requests[row.Outcome]; counter != nil && !row.Superseded {
		counter.Inc()
	}
	for i, count := range [...]int64{row.Tokens.Fresh, row.Tokens.CacheRead, row.Tokens.CacheWrite, row.Tokens.Output} {
		addPositive(u.tokens[i], float64(count))
	}
	addPositive(u.cost, cost)
}

// addPositive ignores a negative amount, which would make a counter panic.
func addPositive(counter prometheus.Counter, by float64) {
	if by > 0 {
		counter.Add(by)
	}
}
