package meter

import (
	"time"

	"launchpad/internal/base/sheet"
	"launchpad/pricing"
)

const exportTimeLayout = "2006-01-02T15:04:05.000Z07:00"

// Export writes the filter's rows, newest first, with times in the ledger's
// zone. Each has its own Share, so that a column sums to the report's figure.
func (l *Ledger) Export(w *sheet.Writer, f Filter, kind Kind) error {
	new(Row).export(w, l.zone)
	if err := w.Header(); err != nil {
		return err
	}
	for row, err := range l.Find(f, kind, ID{}) {
		if err != nil {
			return err
		}
		row.export(w, l.zone)
		if err := w.End(); err != nil {
			return err
		}
	}
	return w.Flush()
}

func (r *Row) export(w *sheet.Writer, zone *time.Location) {
	w.Text("time", r.ID.Time().In(zone).Format(exportTimeLayout))
	w.Text("id", r.ID.String())
	for d, value := range r.Labels[:Conversation] {
		w.Text(Dimension(d).String(), value)
	}
	w.Text("dialect", r.Dialect)
	w.Text("requested_model", r.Requested)
	w.Text("outcome", string(r.Outcome))
	w.Text("reason", r.Reason)
	w.Text("status", string(r.Status))
	w.Text("response_cache", string(r.Cache))
	w.Flag("superseded", r.Superseded)
	w.Count("attempts", int64(len(r.Attempts)))
	w.Count("requests", r.Totals().Requests)
	exportTokens(w, r.Tokens)
	share := r.Share()
	for i, figure := range share.All() {
		w.Money(FigureNames[i], *figure)
	}
	rates := r.Rates.ByKind()
	for kind := range rates {
		if name := pricing.Kind(kind).RateName(); r.HasRates() {
			w.Money(name, &rates[kind])
		} else {
			w.Blank(name)
		}
	}
	w.Text("service_class", r.Class)
	w.Text("comparison_model", r.Comparison.Model)
	w.Text("reference_model", r.Reference.Model)
	w.Text("floor_model", r.Floor.Model)
	exportLatency(w, "", r.Latency())
	w.Flag("clamped", r.Clamped)
	exportVoid(w, r.Void, zone)
	w.Text(Conversation.String(), r.Labels[Conversation])
	w.Text("program", r.Sender.Program)
	w.Text("program_version", r.Sender.Version)
	w.Text("caller_request_id", r.Sender.RequestID)
	w.Text("trace_id", r.Trace.String())
}

func exportVoid(w *sheet.Writer, v *Void, zone *time.Location) {
	w.Flag("void", v != nil)
	if v == nil {
		w.Text("voided_by", "")
		w.Text("voided_at", "")
		w.Text("void_reason", "")
		return
	}
	w.Text("voided_by", v.By)
	w.Text("voided_at", v.Time.In(zone).Format(exportTimeLayout))
	w.Text("void_reason", v.Reason)
}

func exportTokens(w *sheet.Writer, t pricing.Tokens) {
	w.Count("fresh_input_tokens", t.Fresh)
	w.Count("cache_read_tokens", t.CacheRead)
	w.Count("cache_write_tokens", t.CacheWrite)
	w.Count("cache_write_1h_tokens", t.CacheWrite1h)
	w.Count("output_tokens", t.Output)
}

func exportLatency(w *sheet.Writer, prefix string, l Latency) {
	w.Measure(prefix+"queued_ms", l.Queued)
	w.Measure(prefix+"first_token_ms", l.FirstToken)
	w.Measure(prefix+"took_ms", l.Took)
}

// ExportGroups writes a row for each group, with its values in the named columns.
func ExportGroups(w *sheet.Writer, columns []string, groups []CrossGroup) error {
	(&CrossGroup{Values: columns}).export(w, columns)
	if err := w.Header(); err != nil {
		return err
	}
	for _, g := range groups {
		g.export(w, columns)
		if err := w.End(); err != nil {
			return err
		}
	}
	return w.Flush()
}

func (g *CrossGroup) export(w *sheet.Writer, columns []string) {
	for i, column := range columns {
		w.Text(column, g.Values[i])
	}
	w.Count("requests", g.Requests)
	exportTokens(w, g.Tokens)
	s := g.Savings
	a := g.Accuracy
	f := Figures{
		Cost: &g.Cost, List: &g.List, Discount: &g.Discount, Estimate: &a.Estimate, Delta: &a.Delta, OnBox: s.OnBox,
		Reference: s.Reference, Compression: s.Compression, ResponseCache: s.ResponseCache, Routing: s.Routing,
		Gross: s.Gross, Overhead: &s.Overhead, Net: s.Net, Floor: &s.Floor, Headroom: &s.Headroom,
	}
	for i, figure := range f.All() {
		if figure != &f.Comparison {
			w.Money(FigureNames[i], *figure)
		}
	}
	w.Count("refused_requests", g.Refused)
	w.Count("failed_requests", g.Failed)
	w.Count("cancelled_requests", g.Cancelled)
	w.Count("retried_requests", g.Retried)
	w.Count("response_cache_hits", g.CacheHits)
	w.Count("estimated_requests", g.Estimated)
	w.Count("pending_requests", g.Pending)
	exportLatency(w, "mean_", g.Latency)
	w.Flag("savings_partial", s.Partial)
}
