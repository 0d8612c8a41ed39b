package gateway

import (
	"launchpad/internal/gateway/prompt"
	"launchpad/meter"
)

var changeCauses = map[prompt.Part]meter.MissCause{
	prompt.Tools: meter.ToolsChanged, prompt.System: meter.SystemChanged, prompt.Messages: meter.MessagesChanged,
}

// compareTurns notes on a priced attempt's row how its prompt and its cache reads stand to the conversation's last turn.
func (a *attempt) compareTurns() {
	previous := a.quote.previous
	// Requests that only open in the same words are no conversation, and no model read a replayed one.
	if a.row.Labels[meter.Conversation] == "" || previous.WholePrompt == 0 || a.row.Cache != "" {
		return
	}
	a.row.Turn.Compared = true
	a.row.Turn.Compacted = previous.Change.Compacted
	if !a.row.CacheUnreported && !a.row.TokensEstimated {
		a.row.Turn.CacheMiss = explainMiss(previous, &a.row, a.replica)
	}
}

// explainMiss says why a row's cache reads fell short of the previous turn's prompt. It is nil if they did not.
func explainMiss(previous prompt.Turn, row *meter.Row, replica string) *meter.CacheMiss {
	cached := row.Tokens.CacheRead
	miss := meter.CacheMiss{Tokens: meter.CacheShortfall(min(previous.WholePrompt, row.Tokens.Prompt()), cached)}
	if miss.Tokens == 0 {
		return nil
	}
	// The unchanged part of a changed prompt is only estimated. So the cache gets the
	// blame only if it lacked most of that part, and this cost more than the change did.
	unchangedLost := previous.Prompt - cached
	cacheFailed := unchangedLost > cached && 2*unchangedLost > miss.Tokens
	change := previous.Change
	switch {
	case change.Compacted:
		miss.Cause = meter.Compaction
	case change.Part != 0 && !cacheFailed:
		miss.Cause = changeCauses[change.Part]
		miss.FirstMessage = change.FirstMessage
		miss.LastMessage = change.LastMessage
	case row.Labels[meter.Place] == meter.External:
		miss.Cause = meter.ProviderMissed
	case previous.Replica != replica:
		miss.Cause = meter.MovedReplica
	default:
		miss.Cause = meter.Evicted
	}
	return &miss
}
