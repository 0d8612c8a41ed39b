package admin

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/pages"
	"launchpad/meter"
	"launchpad/pricing"
)

// A cache-read share has collapsed if it was at least healthyShare and fell to
// half of that or less, with at least leastRequests before and after.
const (
	healthyShare  = 0.4
	leastRequests = 20
)

// cacheUse counts the prompts that engines read, and how many of their tokens were cached.
type cacheUse struct{ requests, promptTokens, cachedTokens int64 }

func (u cacheUse) plus(other cacheUse) cacheUse {
	return cacheUse{
		requests:     u.requests + other.requests,
		promptTokens: u.promptTokens + other.promptTokens,
		cachedTokens: u.cachedTokens + other.cachedTokens,
	}
}

func (u cacheUse) share() float64 { return float64(u.cachedTokens) / float64(max(u.promptTokens, 1)) }

// cacheUseOf leaves out response-cache hits, whose prompts count as cache reads. It takes them to be of the mean size.
func cacheUseOf(t *meter.Totals) cacheUse {
	meanPrompt := t.Prompt() / max(t.Requests, 1)
	replayed := min(meanPrompt*t.CacheHits, t.CacheRead)
	return cacheUse{requests: t.Requests - t.CacheHits, promptTokens: t.Prompt() - replayed, cachedTokens: t.CacheRead - replayed}
}

func sumCacheUse(uses []cacheUse) (sum cacheUse) {
	for _, use := range uses {
		sum = sum.plus(use)
	}
	return sum
}

// cacheUseByModel is one client's use on one day.
type cacheUseByModel = map[string]cacheUse

// cacheHistory is one client's use on each day, oldest first.
type cacheHistory [adviceDays]cacheUseByModel

// collapse is a lasting fall in a client's cache-read share.
type collapse struct {
	// firstDay is the index of the first day from which the share has stayed low.
	firstDay      int
	before, after cacheUse
}

func (h *cacheHistory) findCollapse() (collapse, bool) {
	var days [adviceDays]cacheUse
	for i, models := range h {
		days[i] = sumCacheUse(slices.Collect(maps.Values(models)))
	}
	for first := 1; first < adviceDays; first++ {
		before := sumCacheUse(days[:first])
		after := sumCacheUse(days[first:])
		if min(before.requests, after.requests) < leastRequests || before.share() < healthyShare || days[first].promptTokens <= 0 {
			continue
		}
		recovered := slices.ContainsFunc(days[first:], func(use cacheUse) bool { return use.share() > before.share()/2 })
		if !recovered {
			return collapse{firstDay: first, before: before, after: after}, true
		}
	}
	return collapse{}, false
}

// dayOfCacheUse is every client's use on the day that starts at from.
type dayOfCacheUse struct {
	from    time.Time
	clients map[string]cacheUseByModel
}

// readDay reads the day that a filter covers. It remembers the days before yesterday, whose requests have all ended.
func (s *Service) readDay(f meter.Filter) (map[string]cacheUseByModel, error) {
	slot := &s.daysRead[f.From.YearDay()%len(s.daysRead)]
	if remembered := slot.Load(); remembered != nil && remembered.from.Equal(f.From) {
		return remembered.clients, nil
	}
	clients := map[string]cacheUseByModel{}
	err := s.ledger.Scan(f, []meter.Dimension{meter.Client, meter.Model}, func(labels *meter.Labels, t *meter.Totals) {
		// Embeddings have no output, and cache reads that were not reported are unknown, not none.
		if t.Output == 0 || t.CacheUnreported > 0 {
			return
		}
		client := labels[meter.Client]
		model := labels[meter.Model]
		if clients[client] == nil {
			clients[client] = cacheUseByModel{}
		}
		clients[client][model] = clients[client][model].plus(cacheUseOf(t))
	})
	if err == nil && s.now().Sub(f.To) > day {
		slot.Store(&dayOfCacheUse{from: f.From, clients: clients})
	}
	return clients, err
}

// advisePrefixes finds the clients whose prompts have stopped hitting the prefix cache.
func (s *Service) advisePrefixes(f meter.Filter, _ time.Duration) ([]Recommendation, error) {
	histories := map[string]*cacheHistory{}
	var dayStarts [adviceDays]time.Time
	next := f.From
	for i := range adviceDays {
		f.From, f.To = meter.Day.Period(next, s.zone)
		dayStarts[i] = f.From
		next = f.To
		clients, err := s.readDay(f)
		if err != nil {
			return nil, err
		}
		for client, models := range clients {
			if histories[client] == nil {
				histories[client] = &cacheHistory{}
			}
			histories[client][i] = models
		}
	}

	var all []Recommendation
	for client, history := range histories {
		fall, found := history.findCollapse()
		_, deleted := s.directory.Client(client)
		if !found || deleted != nil {
			continue
		}
		began := dayStarts[fall.firstDay]
		all = append(all, Recommendation{
			Kind:    "prefix_cache",
			Subject: client,
			Title:   fmt.Sprintf("Restore %s’s prefix cache", client),
			Monthly: monthly(s.costOfLostReads(history[fall.firstDay:], fall.before.share()), s.now().Sub(began)),
			Detail: fmt.Sprintf("Cache reads fell from %.0f%% of its prompts to %.0f%% on %s. Look for something early in the prompt that changes with each request, such as a time or the order of tools.",
				100*fall.before.share(), 100*fall.after.share(), began.Format("Jan 2")),
			Link: pages.Client(client),
		})
	}
	return all, nil
}

// costOfLostReads is what some days would have saved at a cache-read share, at today's rates.
func (s *Service) costOfLostReads(days []cacheUseByModel, share float64) (extra decimal.Decimal) {
	for _, models := range days {
		for model, use := range models {
			lost := int64(share*float64(use.promptTokens)) - use.cachedTokens
			price := s.book.Price(model)
			extra = extra.Add(price.Cost(pricing.Tokens{Fresh: lost})).Sub(price.Cost(pricing.Tokens{CacheRead: lost}))
		}
	}
	return extra
}
