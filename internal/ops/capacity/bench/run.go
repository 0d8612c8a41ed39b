package bench

import (
	"fmt"
	"slices"
	"time"

	"launchpad/internal/base/words"
)

// Method says how the developers are counted.
const Method = "Developers are carried while nine turns in ten get their first token within 10 seconds. " +
	"Each works through generated conversations shaped like a coding agent's, from a warm cache."

// State is how far a benchmark has got.
type State string

// These are the states. A benchmark that reaches its time limit is done, with what it found until then.
const (
	Running   State = "running"
	Done      State = "done"
	Cancelled State = "cancelled"
	Failed    State = "failed"
)

// Stage is what a running benchmark does.
type Stage string

// These are the stages.
const (
	StageLoading   Stage = "loading"
	StageWarming   Stage = "warming"
	StageMeasuring Stage = "measuring"
	StageGivingWay Stage = "giving_way"
)

// Progress is where a running benchmark is. Done and Total count conversations while it warms, and turns while it measures.
type Progress struct {
	Stage      Stage `json:"stage" enum:"loading,warming,measuring,giving_way"`
	Developers int   `json:"developers"`
	Done       int   `json:"done"`
	Total      int   `json:"total"`
}

// String is the progress in a few words.
func (p Progress) String() string {
	developers := words.Plural(p.Developers, "developer")
	switch p.Stage {
	case StageWarming:
		return fmt.Sprintf("%s: warming the cache, %d of %d conversations", developers, p.Done, p.Total)
	case StageMeasuring:
		return fmt.Sprintf("%s: measuring, %d of %d turns", developers, p.Done, p.Total)
	case StageGivingWay:
		return "Paused while clients use the model"
	}
	return "Getting the model ready"
}

// Run is one benchmark.
type Run struct {
	ID      string    `json:"id"`
	Model   string    `json:"model"`
	By      string    `json:"by"`
	Options Options   `json:"options"`
	Began   time.Time `json:"began"`
	Ended   time.Time `json:"ended,omitzero"`
	State   State     `json:"state" enum:"running,done,cancelled,failed"`
	Cause   string    `json:"cause,omitempty" doc:"Why it ended before its search did."`

	Progress      *Progress `json:"progress,omitempty" doc:"Only while it runs."`
	Subject       Subject   `json:"subject"`
	Scale         float64   `json:"scale" doc:"The share of their usual lengths that prompts and answers had. It is below 1 in a small window."`
	Rounds        []Round   `json:"rounds"`
	Interruptions int       `json:"interruptions" doc:"How often it gave way to clients."`

	Carried *int     `json:"developers_carried" doc:"The most developers that a round carried. It is null if that is not known."`
	Result  string   `json:"result,omitempty" doc:"What the rounds show, in a sentence."`
	Notes   []string `json:"notes,omitempty" doc:"What to bear in mind when reading the result."`
	Method  string   `json:"method"`
}

// conclude fills in what the rounds show.
func (run *Run) conclude() {
	carried, tooMany := bounds(run.Rounds)
	if carried > 0 || tooMany == 1 {
		run.Carried = &carried
	}
	developers := words.Plural(carried, "developer")
	switch {
	case len(run.Rounds) == 0:
		run.Result = "No round was finished, so nothing is known."
	case tooMany == 0:
		run.Result = fmt.Sprintf("%s carries at least %s.", run.Model, developers)
	case tooMany == 1:
		run.Result = fmt.Sprintf("%s is too slow for even one developer.", run.Model)
	case carried == 0:
		run.Result = fmt.Sprintf("%s carries fewer than %d developers.", run.Model, tooMany)
	default:
		run.Result = fmt.Sprintf("%s carries %s, but not %d.", run.Model, developers, tooMany)
	}
	run.Notes = run.notes()
}

func (run *Run) notes() (notes []string) {
	if run.State == Done && run.Cause != "" {
		notes = append(notes, "The time limit ended the search.")
	}
	if run.Interruptions > 0 {
		notes = append(notes, fmt.Sprintf("It gave way to clients %s.", words.Plural(run.Interruptions, "time")))
	}
	if len(run.Rounds) > 0 && run.Scale < 1 {
		notes = append(notes, fmt.Sprintf("To fit the window, prompts and answers had %.0f%% of an agent's usual length. "+
			"Compare this result only with others for the same window.", 100*run.Scale))
	}
	if slices.ContainsFunc(run.Rounds, func(r Round) bool { return r.AnswerShare < 0.8 }) {
		notes = append(notes, "The engine ended answers early, so real agents would load it more.")
	}
	if slices.ContainsFunc(run.Rounds, func(r Round) bool { return r.Carried && r.Turns < newScore(r.Developers).wanted/2 }) {
		notes = append(notes, "Some rounds had time for few turns, so the result is rough. A longer time limit gives more.")
	}
	return notes
}
