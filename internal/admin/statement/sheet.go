package statement

import "launchpad/internal/base/sheet"

// Write writes a row for each line. It has no row of totals, so that a column can be summed as it is.
func (s Statement) Write(w *sheet.Writer) error {
	s.cells(w, Line{})
	if err := w.Header(); err != nil {
		return err
	}
	for _, line := range s.Lines {
		s.cells(w, line)
		if err := w.End(); err != nil {
			return err
		}
	}
	return w.Flush()
}

func (s Statement) cells(w *sheet.Writer, line Line) {
	w.Text("period_start", s.FirstDay)
	w.Text("period_end", s.LastDay)
	w.Text("time_zone", s.Zone)
	w.Text("cost_centre", line.CostCentre)
	w.Text("team", line.Team)
	w.Text("place", line.Place)
	w.Text("provider", line.Provider)
	w.Text("model", line.Model)
	w.Count("requests", line.Requests)
	w.Count("pending_requests", line.Pending)
	w.Count("fresh_input_tokens", line.Fresh)
	w.Count("cache_read_tokens", line.CacheRead)
	w.Count("cache_write_tokens", line.CacheWrite)
	w.Count("output_tokens", line.Output)
	w.Text("currency", s.Currency)
	w.Money("amount", &line.Amount)
	w.Money("estimated_cost", &line.Cost)
}
