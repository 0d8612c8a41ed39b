package admin

import (
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/meter"
	"launchpad/pricing"
)

// A cache-read share has collapsed if it was at least healthyShare and fell to
// half of that or less, with at least leastRequests before and after.
const (
	healthyShare  = 0.4
	leastRequests = 20
)

// reading is the prompts that engines read, and how much of them was cached.
type reading struct{ requests, prompt, cached int64 }

func (r *reading) add(u reading) {
	r.requests, r.prompt, r.cached = r.requests+u.requests, r.prompt+u.prompt, r.cached+u.cached
}

func (r reading) share() float64 { return float64(r.cached) / float64(max(r.prompt, 1)) }

// readingOf leaves out response-cache hits, whose prompts count as cache reads, taking them to be of the mean size.
func readingOf(t *meter.Totals) reading {
	replayed := min(t.Prompt()/max(t.Requests, 1)*t.CacheHits, t.CacheRead)
	return reading{t.Requests - t.CacheHits, t.Prompt() - replayed, t.CacheRead - replayed}
}

// A habit is one client's readings, by day and model.
type habit [adviceDays]map[string]reading

func total(days []reading) (sum reading) {
	for _, r := range days {
		sum.add(r)
	}
	return sum
}

// collapse finds the first day from which the share has stayed low, or 0.
func (h *habit) collapse() (split int, before, after reading) {
	var days [adviceDays]reading
	for d, models := range h {
		for _, r := range models {
			days[d].add(r)
		}
	}
	for split := 1; split < adviceDays; split++ {
		before, after = total(days[:split]), total(days[split:])
		healthy := func(r reading) bool { return r.share() > before.share()/2 }
		if min(before.requests, after.requests) >= leastRequests && before.share() >= healthyShare && days[split].prompt > 0 && !slices.ContainsFunc(days[split:], healthy) {
			return split, before, after
		}
	}
	return 0, before, after
}

// dayRead is one day's readings, by client and model.
type dayRead struct {
	from    time.Time
	clients map[string]map[string]reading
}

// readDay remembers the days before yesterday, whose requests have all ended.
func (s *Service) readDay(f meter.Filter) (map[string]map[string]reading, error) {
	kept := &s.daysRead[f.From.YearDay()%len(s.daysRead)]
	if read := kept.Load(); read != nil && read.from.Equal(f.From) {
		return read.clients, nil
	}
	clients := map[string]map[string]reading{}
	err := s.ledger.Scan(f, []meter.Dimension{meter.Client, meter.Model}, func(labels *meter.Labels, t *meter.Totals) {
		if t.Output == 0 || t.CacheUnreported > 0 { // unknown is not none
			return
		}
		client, model, r := labels[meter.Client], labels[meter.Model], readingOf(t)
		if clients[client] == nil {
			clients[client] = map[string]reading{}
		}
		r.add(clients[client][model])
		clients[client][model] = r
	})
	if err == nil && s.now().Sub(f.To) > day {
		kept.Store(&dayRead{f.From, clients})
	}
	return clients, err
}

// advisePrefixes finds the clients whose prompts have stopped hitting the prefix cache.
func (s *Service) advisePrefixes(f meter.Filter, _ time.Duration) (all []Recommendation, err error) {
	habits, starts := map[string]*habit{}, [adviceDays]time.Time{}
	f.To = f.From
	for d := range adviceDays {
		f.From, f.To = meter.Day.Period(f.To, s.zone)
		starts[d] = f.From
		clients, err := s.readDay(f)
		if err != nil {
			return nil, err
		}
		for client, models := range clients {
			if habits[client] == nil {
				habits[client] = &habit{}
			}
			habits[client][d] = models
		}
	}
	for client, h := range habits {
		split, before, after := h.collapse()
		if _, err := s.directory.Client(client); split == 0 || err != nil {
			continue
		}
		all = append(all, Recommendation{
			Kind: "prefix_cache", Subject: client, Title: fmt.Sprintf("Restore %s’s prefix cache", client),
			Monthly: monthly(s.lostReads(h[split:], before.share()), s.now().Sub(starts[split])),
			Detail: fmt.Sprintf("Cache reads fell from %.0f%% of its prompts to %.0f%% on %s. Look for something early in the prompt that changes with each request, such as a time or the order of tools.",
				100*before.share(), 100*after.share(), starts[split].Format("Jan 2")),
			Link: ClientPath(client),
		})
	}
	return all, nil
}

// lostReads is what some days would have saved at a cache-read share, at today's rates.
func (s *Service) lostReads(days []map[string]reading, share float64) (extra decimal.Decimal) {
	for _, models := range days {
		for model, r := range models {
			price, lost := s.book.Price(model), int64(share*float64(r.prompt))-r.cached
			extra = extra.Add(price.Cost(pricing.Tokens{Fresh: lost})).Sub(price.Cost(pricing.Tokens{CacheRead: lost}))
		}
	}
	return extra
}
