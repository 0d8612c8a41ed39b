package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"launchpad/internal/base/words"
)

const (
	// forecastDays is how much history a forecast is made from.
	forecastDays = 7
	// enoughTurns is the fewest turns that anything is concluded from.
	enoughTurns = 100
)

// Headroom is how many developers a model carries, beside how many it has had.
type Headroom struct {
	Carried *int `json:"developers_carried" doc:"The most developers for whom nine turns in ten would start within 10 seconds. It is null while there is too little data."`
	Peak    int  `json:"peak_developers" doc:"The most who worked at once in the last 7 days."`
	More    *int `json:"more_developers" doc:"The first less the second. It is negative if the model has had too many."`
	// AtMost makes Carried and More the low ends of a range.
	AtMost int `json:"developers_carried_at_most,omitempty" doc:"Set while the host cache has never been full, so that its size is not known. The other figures then count only what it has been seen to hold."`

	Summary string   `json:"summary" doc:"The figures in a sentence, or what is missing."`
	Notes   []string `json:"notes,omitempty" doc:"What the figures rest on."`
	Advice  *Advice  `json:"advice,omitempty" doc:"The one change that would help most."`
}

// evidence is all that a model's headroom is worked out from.
type evidence struct {
	model   Model
	setup   setup
	learned learned
	// week is the last forecastDays, and sameSetup its hours under the present setup.
	week, sameSetup tally
	// overloadedWith is the developers at work if the model is overloaded now, and otherwise 0.
	overloadedWith int
}

func (e *evidence) headroom() Headroom {
	h := Headroom{Peak: e.week.PeakDevelopers, Summary: e.missing()}
	if h.Summary != "" {
		return h
	}
	// These two differ only while the host cache has never been full.
	least := e.setup.replicaSize(cmp.Or(e.learned.AllCache, max(e.sameSetup.PeakWorkingSet, 1)))
	most := e.setup.replicaSize(e.learned.AllCache)
	forecast := e.forecast(least)
	bestCase := forecast
	if most != least {
		bestCase = e.forecast(most)
	}
	carried := e.withinWhatWasSeen(forecast)
	h.Carried = &carried
	h.More = new(carried - h.Peak)
	h.Summary = summarize(carried, h.Peak)
	if atMost := e.withinWhatWasSeen(bestCase); atMost > carried {
		h.AtMost = atMost
		h.Summary += fmt.Sprintf(" Its host cache has not been full yet, and may raise that to as many as %d.", atMost)
	}
	h.Notes = e.notes(forecast, carried)
	h.Advice = e.advise(most, bestCase, carried)
	return h
}

// missing says why there is no forecast, or is empty if there can be one.
func (e *evidence) missing() string {
	turns := e.week.Shape.Pauses.count()
	switch {
	case turns < enoughTurns:
		return fmt.Sprintf("Too little data: a forecast needs %d turns that continue a conversation, and the last %d days had %d.",
			enoughTurns, forecastDays, turns)
	case e.setup.Replicas == 0:
		return "There is no forecast while no engine is ready."
	case !e.learned.Costs.Learned:
		return "Too little data: what work costs on this engine is still being learned from its traffic."
	}
	return ""
}

// forecast returns the developers that the model would carry with replicas of a size.
func (e *evidence) forecast(size replicaSize) int {
	conversations := newForecast(&e.week, e.learned.Costs, size).carried() * e.setup.Replicas
	return int(float64(conversations) / e.conversationsEach())
}

// conversationsEach is how many conversations a developer has going at once. Sub-agents make it more than 1.
func (e *evidence) conversationsEach() float64 {
	return max(e.week.Shape.ConversationTime/max(e.week.DeveloperTime, 1), 1)
}

// withinWhatWasSeen corrects a forecast that the model's own record contradicts.
func (e *evidence) withinWhatWasSeen(forecast int) int {
	carried, tooMany := seenBounds(e.sameSetup.ByDevelopers)
	developers := max(forecast, carried)
	for _, bound := range []int{tooMany, e.overloadedWith} {
		if bound > 0 {
			developers = min(developers, bound-1)
		}
	}
	return developers
}

// seenBounds returns the most developers that were carried, and the fewest above that who were not. Either is 0 if unknown.
// The number at work keeps changing, so each is judged together with those up to a tenth above it.
func seenBounds(byDevelopers map[int]punctuality) (carried, tooMany int) {
	for _, developers := range slices.Sorted(maps.Keys(byDevelopers)) {
		var near punctuality
		most := developers
		for n := developers; n <= developers+developers/10; n++ {
			near = near.plus(byDevelopers[n])
			if byDevelopers[n].Turns > 0 {
				most = n
			}
		}
		switch {
		case near.Turns < enoughTurns:
		case !TooManyLate(near.Late, near.Turns):
			carried = developers
			tooMany = 0
		case tooMany == 0:
			tooMany = most
		}
	}
	return carried, tooMany
}

func summarize(carried, peak int) string {
	carries := "It carries about " + words.Plural(carried, "developer")
	switch {
	case carried == 0:
		return "More than one turn in ten would start late, even for one developer."
	case carried > peak:
		return fmt.Sprintf("%s: %d more than its peak of %d.", carries, carried-peak, peak)
	case carried == peak:
		return carries + ", and has had that many."
	}
	return fmt.Sprintf("%s: %d fewer than its peak of %d.", carries, peak-carried, peak)
}

func (e *evidence) notes(forecast, carried int) []string {
	s := &e.week.Shape
	notes := []string{fmt.Sprintf("It is forecast from %s, with a mean prompt of %s and a mean pause of %.0f s.",
		words.Plural(int64(s.Turns), "turn"), words.Plural(int64(s.Prompt/s.Turns), "token"), s.Pauses.meanUpTo(AtWork.Seconds()))}
	if each := e.conversationsEach(); each >= 1.25 {
		notes = append(notes, fmt.Sprintf("A developer has %.1f conversations going at once. People who share a key count as one.", each))
	}
	if carried != forecast {
		notes = append(notes, fmt.Sprintf("The forecast of %d was corrected by the waits that developers really had.", forecast))
	}
	if e.setup.GPUCache == 0 {
		notes = append(notes, "The engine does not tell its cache's size, so evictions are taken to stay as they are.")
	}
	if carried > 3*e.week.PeakDevelopers {
		notes = append(notes, "That is far above any load seen so far. A benchmark can confirm it.")
	}
	return notes
}
