package bench

// bounds returns the most developers that a round carried, and the fewest that one did not. Either is 0 if there is none.
func bounds(rounds []Round) (carried, tooMany int) {
	for _, r := range rounds {
		if r.Carried {
			carried = max(carried, r.Developers)
		} else if tooMany == 0 || r.Developers < tooMany {
			tooMany = r.Developers
		}
	}
	return carried, tooMany
}

// nextDevelopers chooses the size of the next round, or 0 if the search is over. It grows
// until a round is not carried, and then halves the gap until that is narrow.
func nextDevelopers(run Run) int {
	if len(run.Rounds) == 0 {
		return firstDevelopers(run)
	}
	carried, tooMany := bounds(run.Rounds)
	switch {
	case run.Options.Developers > 0, carried == MaxDevelopers:
		return 0
	case tooMany == 0:
		return min(grown(run.Rounds[len(run.Rounds)-1]), MaxDevelopers)
	case isNarrow(carried, tooMany):
		return 0
	}
	return (carried + tooMany) / 2
}

// grown doubles the developers of a round in which turns started at once, and otherwise adds
// half. A round with far too many takes long to warm, and tells little.
func grown(carried Round) int {
	const atOnce = 0.5
	if carried.StartP90 < atOnce {
		return 2 * carried.Developers
	}
	return (3*carried.Developers + 1) / 2
}

// isNarrow reports whether two bounds are within a tenth, which is as near as rounds can tell them apart.
func isNarrow(carried, tooMany int) bool { return tooMany-carried <= max(carried/10, 1) }

// firstDevelopers starts a search with about as many conversations as the engine's cache holds.
func firstDevelopers(run Run) int {
	const usualContext, withUnknownCache = 100_000, 4
	switch {
	case run.Options.Developers > 0:
		return run.Options.Developers
	case run.Subject.CacheTokens == 0:
		return withUnknownCache
	}
	fit := int(run.Subject.CacheTokens / min(run.Subject.ContextTokens, usualContext))
	return min(max(fit, 1), MaxDevelopers)
}
