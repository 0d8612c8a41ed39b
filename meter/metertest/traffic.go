// Package metertest fills ledgers with made-up traffic, for tests and benchmarks.
package metertest

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"launchpad/meter"
	"launchpad/pricing"
)

// Traffic makes rows like those of a busy appliance: mostly agents' turns on
// hosted models, with some provider calls, cache hits, retries and failures.
type Traffic struct {
	Random  *rand.Rand
	Book    *pricing.Book
	Clients []string
}

// The models that traffic uses.
const (
	Coder  = "coder"
	Small  = "small"
	Sonnet = "anthropic/claude-sonnet-4-6"
	GPT    = "openai/gpt-5.4"
)

// Names returns so many client names.
func Names(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("client-%03d", i))
	}
	return names
}

func (t Traffic) percent(p int) bool { return t.Random.IntN(100) < p }

func (t Traffic) labels() meter.Labels {
	r := t.Random
	client := r.IntN(1 + r.IntN(len(t.Clients))) // a few clients are much busier than the rest
	labels := meter.Labels{
		meter.Client: t.Clients[client], meter.Key: fmt.Sprintf("%08x", client<<4+r.IntN(1+client%2)),
		meter.Agent: []string{"claude-code", "codex", "opencode", ""}[client%4], meter.Traffic: meter.Production, meter.Place: meter.Local,
		meter.Environment: []string{"production", "production", "staging", ""}[r.IntN(4)],
		meter.Model:       []string{Coder, Coder, Coder, Coder, Coder, Coder, Small, Small, Sonnet, GPT}[r.IntN(10)],
	}
	if client%5 != 4 {
		labels[meter.Team], labels[meter.User] = fmt.Sprint("team-", client%20), fmt.Sprint("user-", client)
	}
	if t.percent(60) {
		labels[meter.Application] = fmt.Sprint("app-", r.IntN(20))
	}
	if t.percent(30) {
		labels[meter.EndUser] = fmt.Sprint("visitor-", r.IntN(5*len(t.Clients)))
	}
	if client == 0 && t.percent(10) {
		labels[meter.Traffic] = meter.Demo
	}
	if provider, _, external := strings.Cut(labels[meter.Model], "/"); external {
		labels[meter.Provider], labels[meter.Place] = provider, meter.External
	}
	return labels
}

// Row returns a request admitted at a time.
func (t Traffic) Row(at time.Time) *meter.Row {
	r := t.Random
	row := &meter.Row{ID: meter.NewID(at), Labels: t.labels(), Dialect: "messages", Requested: "claude-sonnet-4-6", Outcome: meter.Answered}
	model := row.Labels[meter.Model]
	if t.percent(1) {
		row.Outcome, row.HTTPStatus, row.Reason = meter.Refused, http.StatusTooManyRequests, "the client has spent its cost limit of $5.00 per day"
		return row
	}
	tokens := pricing.Tokens{Fresh: r.Int64N(6000), CacheRead: r.Int64N(1 + r.Int64N(200_000)), Output: 1 + r.Int64N(1500)}
	if model == Sonnet {
		tokens.CacheWrite = r.Int64N(4000)
	}
	row.Queued = time.Duration(r.Int64N(int64(40 * time.Millisecond)))
	row.FirstToken = row.Queued + time.Duration(tokens.Fresh+800)*100*time.Microsecond
	row.Took = row.FirstToken + time.Duration(tokens.Output)*9*time.Millisecond
	if t.percent(2) {
		row.Attempts = []meter.Attempt{{Model: Coder, Replica: "coder/1", Outcome: meter.Failed, HTTPStatus: http.StatusBadGateway, Reason: "the engine failed", Took: row.Queued}}
	}
	status := meter.Computed
	switch roll := r.IntN(100); {
	case roll < 1:
		row.Outcome, row.HTTPStatus, row.Reason, tokens = meter.Failed, http.StatusBadGateway, "the engine failed", pricing.Tokens{}
	case roll < 3:
		row.Outcome, row.HTTPStatus, row.Reason, status = meter.Cancelled, 499, "the client hung up", meter.Estimated
	case roll < 7:
		row.Cache, row.Attempts, row.Queued, row.FirstToken, row.Took = meter.CacheHit, nil, 0, time.Millisecond, time.Millisecond
	case roll < 12:
		row.Removed, row.Overhead = r.Int64N(3000), t.Book.Price(Small).Cost(pricing.Tokens{Fresh: 3000, Output: 400})
	}
	if row.Cache == "" {
		row.Attempts = append(row.Attempts, meter.Attempt{Model: model, Provider: row.Labels[meter.Provider], Outcome: row.Outcome, Took: row.Took - row.Queued})
	}
	named := func(model string) meter.NamedPrice { return meter.NamedPrice{Model: model, Price: t.Book.Price(model)} }
	own, reference := named(model), named(model)
	if t.percent(20) {
		reference = named(Sonnet)
	}
	row.Estimate = new(own.Price.List(pricing.Tokens{Fresh: tokens.Prompt() * (95 + r.Int64N(10)) / 100, Output: 700}))
	row.Bill(own.Price, tokens, status)
	row.Compare(named(pricing.DefaultComparison), reference, []meter.NamedPrice{own, named(Coder)})
	return row
}
