package route

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/pricing"
)

// Quality is a quality tier.
type Quality string

// These are the quality tiers.
const (
	Basic    Quality = "basic"
	Standard Quality = "standard"
	Advanced Quality = "advanced"
)

// Qualities lists the tiers, weakest first.
var Qualities = []Quality{Basic, Standard, Advanced}

// Rank is greater for a stronger tier, and -1 for none.
func (q Quality) Rank() int { return slices.Index(Qualities, q) }

func parseQuality(field string, typed Quality) (Quality, error) {
	if word(typed).Rank() < 0 {
		return "", problem.Invalid(field, "%.40q is not one of basic, standard, advanced", typed)
	}
	return word(typed), nil
}

const maxRatings = 50

// Rating is what an administrator says of a model.
type Rating struct {
	Model    string  `json:"model" doc:"A hosted model, or a provider's as PROVIDER/ID."`
	Tier     Quality `json:"tier" doc:"basic, standard or advanced."`
	NoTools  bool    `json:"no_tools,omitempty" doc:"Requests with tools are never routed to it."`
	NoImages bool    `json:"no_images,omitempty" doc:"Requests with images are never routed to it. For a hosted model without vision this goes without saying."`
}

// Rate gives a model its quality tier.
func Rate(rating Rating) Edit {
	return func(r *Router, a *Auto) (err error) {
		rating.Model = strings.TrimSpace(rating.Model)
		// A model that has gone keeps its tier, which can still be edited.
		if !r.hasModel(rating.Model) && !a.rates(rating.Model) {
			return problem.Invalid("model", "there is no model named %.100q; a provider's model is PROVIDER/ID", rating.Model)
		}
		rating.Tier, err = parseQuality("tier", rating.Tier)
		if err != nil {
			return err
		}
		a.Ratings = slices.DeleteFunc(a.Ratings, func(old Rating) bool { return old.Model == rating.Model })
		a.Ratings = append(a.Ratings, rating)
		if len(a.Ratings) > maxRatings {
			return problem.Invalid("model", "at most %d models can have a tier", maxRatings)
		}
		slices.SortFunc(a.Ratings, func(a, b Rating) int { return cmp.Or(b.Tier.Rank()-a.Tier.Rank(), cmp.Compare(a.Model, b.Model)) })
		return nil
	}
}

// RateNew is Rate for a model that has no tier yet. It refuses to replace one.
func RateNew(rating Rating) Edit {
	return func(r *Router, a *Auto) error {
		if target, ok := r.Target(strings.TrimSpace(rating.Model)); ok && a.rates(target.Name) {
			return problem.Conflict("model", "that model already has a tier; use Edit in its row to change it")
		}
		return Rate(rating)(r, a)
	}
}

// rates reports whether a model has a quality tier.
func (a *Auto) rates(model string) bool {
	return slices.ContainsFunc(a.Ratings, func(rating Rating) bool { return rating.Model == model })
}

// Unrate takes a model's tier away, and so the model out of automatic routing.
func Unrate(model string) Edit {
	return func(_ *Router, a *Auto) error {
		i := slices.IndexFunc(a.Ratings, func(r Rating) bool { return r.Model == strings.TrimSpace(model) })
		if i < 0 {
			return problem.NotFound("model %.100q has no quality tier", model)
		}
		a.Ratings = slices.Delete(a.Ratings, i, i+1)
		return nil
	}
}

// Rated is a model with its rating.
type Rated struct {
	Target
	Rating
}

// Rated lists the rated models that still exist, strongest first.
func (r *Router) Rated() (all []Rated) {
	for _, rating := range r.Auto().Ratings {
		if target, ok := r.Target(rating.Model); ok {
			all = append(all, Rated{target, rating})
		}
	}
	return all
}

// RatedFor is Rated, with those denied that the caller may not use.
func (r *Router) RatedFor(caller *access.Caller) []Rated {
	all := r.Rated()
	for i := range all {
		all[i].Denied = r.denial(caller, all[i].Target)
	}
	return all
}

// Strongest is the model of the strongest tier on which some tokens cost least, or "". Unpriced models do not count.
func (r *Router) Strongest(book *pricing.Book, tokens pricing.Tokens) string {
	var (
		best  Rating
		least decimal.Decimal
	)
	for _, m := range r.Rated() {
		price := book.Price(m.Name)
		if !price.Priced() {
			continue
		}
		// The first priced model is of the strongest tier, since they are listed strongest first.
		list := price.At(tokens.Prompt(), "").List(tokens)
		if best.Model == "" || m.Tier == best.Tier && list.LessThan(least) {
			best = m.Rating
			least = list
		}
	}
	return best.Model
}
