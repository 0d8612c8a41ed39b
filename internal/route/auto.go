package route

import (
	"slices"
	"strings"

	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

// AutoName is the name with which a client leaves the choice of model to us.
const AutoName = "auto"

// Mode is how far a mechanism takes part.
type Mode string

// These are the modes.
const (
	Off Mode = "off"
	// Shadow records the choice, and does not act on it.
	Shadow Mode = "shadow"
	On     Mode = "on"
)

// These are the mechanisms. The last two set the tier that a request needs, and run only within the first.
const (
	Routing    = "routing"
	Rules      = "rules"
	Classifier = "classifier"
)

// Modes has each mechanism's mode.
type Modes struct {
	Routing    Mode `json:"routing"`
	Rules      Mode `json:"rules"`
	Classifier Mode `json:"classifier"`
}

// Of points at a mechanism's mode. It is nil if there is no such mechanism.
func (m *Modes) Of(mechanism string) *Mode {
	return map[string]*Mode{Routing: &m.Routing, Rules: &m.Rules, Classifier: &m.Classifier}[mechanism]
}

// Classifying is the classifier's settings.
type Classifying struct {
	Model string `json:"model" doc:"A hosted model, or blank for none."`
	Floor int    `json:"confidence_floor_percent" doc:"An answer that is less sure than this is not used."`
}

// Auto is the settings of automatic routing.
type Auto struct {
	Modes       Modes       `json:"modes"`
	Ratings     []Rating    `json:"models" nullable:"false" doc:"The models that have a quality tier, strongest first."`
	Rules       []TierRule  `json:"rules" nullable:"false"`
	DefaultTier Quality     `json:"default_tier" doc:"What a request needs when neither a rule nor the classifier says."`
	Classifier  Classifying `json:"classifier"`
}

var autoSetting = setting.Definition[Auto]{
	Table: "auto_routing",
	Default: Auto{
		Modes:       Modes{Routing: Off, Rules: On, Classifier: Off},
		Ratings:     []Rating{},
		Rules:       []TierRule{},
		DefaultTier: Standard,
		Classifier:  Classifying{Floor: 70},
	},
}

// Auto returns the settings. Their lists may not be changed.
func (r *Router) Auto() Auto { return r.auto.Get().Value }

// AutoSetting is Auto with its revision.
func (r *Router) AutoSetting() setting.Current[Auto] { return r.auto.Get() }

// Edit is a change to the settings, which checks what it is given.
type Edit func(*Router, *Auto) error

// EditAuto makes some edits in order, and returns the settings as they will be stored.
func (r *Router) EditAuto(change *setting.Change, seen setting.Revision, edits ...Edit) (Auto, error) {
	auto := r.Auto()
	auto.Ratings = slices.Clone(auto.Ratings)
	auto.Rules = slices.Clone(auto.Rules)
	for _, edit := range edits {
		if err := edit(r, &auto); err != nil {
			return Auto{}, err
		}
	}
	if auto.Modes.Routing != Off && len(auto.Ratings) == 0 {
		return Auto{}, problem.Conflict("", "automatic routing needs a model with a quality tier, unless it is off")
	}
	if auto.Modes.Classifier != Off && auto.Classifier.Model == "" {
		return Auto{}, problem.Conflict("", "the classifier needs a model, unless it is off")
	}
	return auto, r.auto.Set(change, seen, auto)
}

func word[S ~string](typed S) S { return S(strings.ToLower(strings.TrimSpace(string(typed)))) }

// SetMode changes a mechanism's mode. Turning one on must be confirmed.
func SetMode(mechanism string, mode Mode, confirmed bool) Edit {
	return func(_ *Router, a *Auto) error {
		current := a.Modes.Of(word(mechanism))
		mode := word(mode)
		switch {
		case current == nil:
			return problem.Invalid("mechanism", "%.40q is not one of routing, rules, classifier", mechanism)
		case mode != Off && mode != Shadow && mode != On:
			return problem.Invalid("mode", "%.40q is not one of off, shadow, on", mode)
		case mode == On && *current != On && !confirmed:
			return problem.Conflict("confirm", "must be true: turning this on changes which models serve requests for %q", AutoName)
		}
		*current = mode
		return nil
	}
}

// SetClassifier chooses the classifier's model and its confidence floor.
func SetClassifier(typed Classifying) Edit {
	return func(r *Router, a *Auto) error {
		typed.Model = strings.TrimSpace(typed.Model)
		if typed.Model != "" && typed.Model != a.Classifier.Model && !r.hasHostedModel(typed.Model) {
			return problem.Invalid("model", "there is no hosted model named %.100q; a classifier reads prompts, so it stays on this appliance", typed.Model)
		}
		if typed.Floor < 0 || typed.Floor > 100 {
			return problem.Invalid("confidence_floor_percent", "must be from 0 to 100")
		}
		a.Classifier = typed
		return nil
	}
}

// autoPlan is where a request for AutoName may go: to the default model,
// unless routing is on. Then the gateway chooses among the rated models.
func (r *Router) autoPlan() (plan Plan) {
	a := r.Auto()
	if a.Modes.Routing != On {
		plan = r.named(r.Default())
	} else {
		for _, rated := range r.Rated() {
			plan.Targets = append(plan.Targets, rated.Target)
		}
	}
	plan.Auto = a.Modes.Routing != Off
	return plan
}
