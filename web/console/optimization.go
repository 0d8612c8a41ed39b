package console

import (
	"launchpad/internal/admin/playground"
	"launchpad/internal/gateway/stage/optimize"
	"launchpad/meter"
	"launchpad/web/ui"
)

func levelOptions() (options []ui.Option) {
	for _, level := range optimize.Levels {
		options = append(options, ui.Option{Value: level.Name, Label: ui.Capital(level.Name)})
	}
	return options
}

// verdict says what came of a rewrite.
func verdict(p playground.Proposal) (tone ui.Tone, badge, text string) {
	saved := p.Before.Tokens - p.After.Tokens
	switch {
	case p.Outcome == meter.Optimized && p.After.Counted:
		return ui.Good, "Passed the checks", ui.Plural(saved, "token") + " fewer, " + ui.Percent(saved, p.Before.Tokens) + " of the request."
	case p.Outcome == meter.Optimized:
		return ui.Good, "Passed the checks", "No tokenizer could count it, so the tokens are estimated."
	case p.Outcome == meter.RewriteRejected:
		return ui.Warning, "Rejected", "The rewrite failed the checks, so the original stands."
	case p.Outcome == meter.RewriteFailed:
		return ui.Danger, "Failed", "The model gave no rewrite, so the original stands."
	case p.Passages == 0:
		return ui.Neutral, "Nothing to shorten", "The prompt has too little prose to rewrite."
	}
	return ui.Neutral, "No shorter", "The rewrite saved nothing, so the original stands."
}

func rewriteSummary(r meter.Rewrite) string {
	return dotted(ui.Capital(r.Level)+", by "+r.Model, ui.Plural(r.Calls, "call"), millis(float64(r.Millis)))
}

var optimizationOutcomes = map[meter.OptimizationOutcome]string{
	meter.Optimized:        "Optimized",
	meter.Unchanged:        "Nothing to remove",
	meter.Skipped:          "Left alone: the request has tools",
	meter.RewriteDeclined:  "Original chosen over the rewrite",
	meter.RewriteRejected:  "Rewrite rejected by the checks",
	meter.RewriteFailed:    "Rewrite failed",
	meter.RewriteUnhelpful: "Rewrite was no shorter",
}

// removal says how much optimization took out, and how that is known.
func removal(tokens int64, counted bool) string {
	if counted {
		return ui.Plural(tokens, "token") + " removed"
	}
	return "at least " + ui.Plural(tokens, "token") + " removed"
}
