package access

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

const maxCostCentre = 64

// costCentreTable holds each change of a team's cost centre, oldest first, under the team's
// folded name. It outlives the team, so that a past month's statement stays as it was.
const costCentreTable store.Table[[]costCentreChange] = "cost_centres"

type costCentreChange struct {
	Time time.Time `json:"time"`
	Code string    `json:"code"`
}

func cleanCostCentre(code *string) error {
	*code = strings.TrimSpace(*code)
	if utf8.RuneCountInString(*code) > maxCostCentre || strings.ContainsFunc(*code, unicode.IsControl) {
		return problem.Invalid("cost_centre", "must be one line of up to %d characters", maxCostCentre)
	}
	return nil
}

// noteCostCentre adds a team's cost centre to its history, if it has changed.
func noteCostCentre(tx *store.Tx, team, code string, now time.Time) error {
	history, _, err := costCentreTable.Get(tx, Fold(team))
	if err != nil || latestCostCentre(history) == code {
		return err
	}
	return costCentreTable.Put(tx, Fold(team), append(history, costCentreChange{now, code}))
}

func latestCostCentre(history []costCentreChange) string {
	if len(history) == 0 {
		return ""
	}
	return history[len(history)-1].Code
}

// CostCentresAt returns the cost centre that each team had at a time, by its folded name.
// A team that had none then gets its latest, so that one can be given after the month has ended.
func CostCentresAt(db *store.DB, at time.Time) (map[string]string, error) {
	histories, err := costCentreTable.Load(db)
	codes := map[string]string{}
	for team, history := range histories {
		for _, change := range history {
			if change.Time.Before(at) {
				codes[team] = change.Code
			}
		}
		if codes[team] == "" {
			codes[team] = latestCostCentre(history)
		}
	}
	return codes, err
}
