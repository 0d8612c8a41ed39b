package scheduler

// ordinaryTurns is how many turns a developer with a few sub-agents has at once. A client with more is flooding.
const ordinaryTurns = 4

// isOfFlood reports whether a waiting turn is one of very many of its client.
// Such a turn never goes before a client that has had less.
func (t *Turn) isOfFlood() bool { return t.share.waiting > ordinaryTurns || t.oneOfManyRetries }

// isOfFewTurns is the opposite of isOfFlood.
func (t *Turn) isOfFewTurns() bool { return !t.isOfFlood() }

// isOrdinary reports whether a turn's client has only a few turns that run or wait.
func (v *survey) isOrdinary(t *Turn) bool {
	return v.holdings[t.Client].turns+t.share.waiting <= ordinaryTurns
}

// markCrowdedOut makes urgent the neediest cold turn whose client would have under half of
// what a flood has in the caches. It returns the flood's client, or "" if there is no such turn.
func (s *Scheduler) markCrowdedOut(view survey) (flooder string) {
	var most float64
	for client, h := range view.holdings {
		if held := float64(h.size) / float64(h.weight); h.contexts > ordinaryTurns && held > most {
			most = held
			flooder = client
		}
	}
	var first *Turn
	for _, t := range s.waiting {
		wouldHave := float64(view.holdings[t.Client].size+t.contextTokens()) / t.share.weight
		if t.home == nil && 2*wouldHave < most {
			first = needier(first, t)
		}
	}
	if first == nil {
		return ""
	}
	first.urgent = true
	return flooder
}
