package console

import (
	"cmp"
	"net/url"
	"slices"

	"launchpad/internal/admin"
	"launchpad/internal/route"
)

// lookUp reads something that a page needs in passing. If that fails it returns
// the zero value, and the visit is answered with the error in place of the page.
func lookUp[T any](v *visit, read func(admin.Principal) (T, error)) T {
	value, err := read(v.who)
	v.readErr = cmp.Or(v.readErr, err)
	return value
}

// lookUpBy is lookUp for a read that takes an argument.
func lookUpBy[Arg, T any](v *visit, read func(admin.Principal, Arg) (T, error), arg Arg) T {
	return lookUp(v, func(who admin.Principal) (T, error) { return read(who, arg) })
}

// appliance is the box's condition. It is read once for the visit.
func (v *visit) appliance() admin.Appliance {
	if v.status == nil {
		v.status = new(lookUp(v, v.service.Status))
	}
	return *v.status
}

// offering names what the box can serve. It is read once for the visit.
func (v *visit) offering() admin.Offering {
	if v.offered == nil {
		v.offered = new(lookUp(v, v.service.Offering))
	}
	return *v.offered
}

func (v *visit) defaultModel() string { return v.offering().DefaultModel }

// modelNames lists the served models.
func (v *visit) modelNames() []string { return slices.Clone(v.offering().Models) }

func (v *visit) aliases() (aliases []route.Alias) {
	for _, alias := range lookUp(v, v.service.Aliases) {
		aliases = append(aliases, alias.Value)
	}
	return aliases
}

// applianceTiers is the tier map of the whole box.
func (v *visit) applianceTiers() []route.Rule {
	return lookUpBy(v, v.service.Tiers, route.WholeBox).Value
}

func (v *visit) price(model string) admin.ModelPrice { return lookUpBy(v, v.service.Price, model) }

// keyTitleByID names a key by its client and its label. A key that cannot be read goes by its ID.
func (v *visit) keyTitleByID(id string) string {
	key := v.ownKey
	if key.ID != id {
		var err error
		key, err = v.service.Key(v.who, id)
		if err != nil {
			return id
		}
	}
	return key.Client + " · " + keyTitle(key)
}

// clientMonth sums a client's production traffic in the current month.
func (v *visit) clientMonth(client string) (admin.Usage, error) {
	query, err := v.service.ParseUsage(v.who, url.Values{"range": {"month"}, "client": {client}})
	if err != nil {
		return admin.Usage{}, err
	}
	return v.service.Usage(v.who, query)
}
