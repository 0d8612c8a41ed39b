package access

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

const (
	// groupTable is keyed by ID.
	groupTable store.Table[Group] = "groups"
	// scimTokenTable has one record, under scimTokenKey.
	scimTokenTable store.Table[scimToken] = "scim_token"
)

const (
	scimTokenKey    = "token"
	scimTokenPrefix = "lpscim_"
)

// Group is a group of the identity provider's, as SCIM has provisioned it.
type Group struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	ExternalID string `json:"external_id,omitempty"`
	// Members holds people's IDs, sorted.
	Members []string  `json:"members"`
	Created time.Time `json:"created"`
}

// NewGroup returns a group that has not been saved yet.
func NewGroup() Group { return Group{ID: newID("grp_"), Created: stamp()} }

// Groups lists the provisioned groups by name.
func (d *Directory) Groups() []Group {
	groups := []Group{}
	for _, group := range d.groups.All() {
		groups = append(groups, group.Value)
	}
	slices.SortFunc(groups, func(a, b Group) int { return strings.Compare(a.Name, b.Name) })
	return groups
}

// Group returns the provisioned group with the given ID.
func (d *Directory) Group(id string) (Group, error) {
	group := d.groups.Get(id)
	if !group.Stored() {
		return Group{}, problem.NotFound("there is no group with the ID %.100q", id)
	}
	return group.Value, nil
}

// SaveGroup has change store a group, without those of its members who are not known here. The caller logs why.
func (d *Directory) SaveGroup(change *setting.Change, group Group) (Group, error) {
	if err := cmp.Or(cleanNameAs("displayName", &group.Name), cleanText("externalId", &group.ExternalID)); err != nil {
		return Group{}, err
	}
	for _, other := range d.Groups() {
		if other.ID != group.ID && Fold(other.Name) == Fold(group.Name) {
			return Group{}, problem.Conflict("displayName", "a group named %q already exists", other.Name)
		}
	}
	group.Members = slices.DeleteFunc(sortedSet(group.Members), func(id string) bool {
		person, _ := d.Person(id)
		return person.Provisioned == nil
	})
	return group, d.groups.Set(change, setting.Any, group.ID, group)
}

// DeleteGroup has change remove a group. The caller logs why.
func (d *Directory) DeleteGroup(change *setting.Change, id string) error {
	return d.groups.Delete(change, setting.Any, id)
}

// GroupsAmong returns the names of a person's groups. SCIM tells of a change at once, and a
// token only when it is renewed, so SCIM has the last word on the people and groups that it provisions.
func (p Person) GroupsAmong(provisioned []Group) []string {
	groups := slices.Clone(p.Account.Groups)
	if p.Provisioned == nil {
		return groups
	}
	var joined []string
	for _, group := range provisioned {
		// Entra's tokens name a group by the ID that SCIM calls external.
		names := slices.DeleteFunc([]string{group.Name, group.ExternalID}, func(name string) bool { return name == "" })
		groups = slices.DeleteFunc(groups, func(name string) bool { return hasName(names, name) })
		if _, isMember := slices.BinarySearch(group.Members, p.ID); isMember {
			joined = append(joined, names...)
		}
	}
	return append(groups, joined...)
}

// SCIMToken is the identity provider's credential for SCIM, without its secret. It is zero if there is none.
type SCIMToken struct {
	Hint    string    `json:"hint,omitempty" doc:"The secret's last characters. Left out if there is no token."`
	Created time.Time `json:"created,omitzero" required:"false"`
}

type scimToken struct {
	SCIMToken
	Digest digest `json:"digest,omitzero"`
}

// SCIMToken describes the token that is in force.
func (d *Directory) SCIMToken() SCIMToken { return d.scimToken.Get().Value.SCIMToken }

// IsSCIMToken reports whether secret is that of the token in force.
func (d *Directory) IsSCIMToken(secret string) bool {
	return d.scimToken.Get().Value.Digest == digestOf(secret)
}

// ReplaceSCIMToken makes a new token, which ends the old one. The secret cannot be had again.
func (d *Directory) ReplaceSCIMToken(change *setting.Change) (secret string, err error) {
	secret = newSecret(scimTokenPrefix)
	token := scimToken{SCIMToken{Hint: hint(scimTokenPrefix, secret), Created: stamp()}, digestOf(secret)}
	change.Log("scim_token.create", "SCIM", token.Hint)
	return secret, d.scimToken.Set(change, setting.Any, token)
}

// RevokeSCIMToken turns SCIM off.
func (d *Directory) RevokeSCIMToken(change *setting.Change) error {
	if token := d.SCIMToken(); token.Hint != "" {
		change.Log("scim_token.revoke", "SCIM", token.Hint)
	}
	return d.scimToken.Reset(change, setting.Any)
}

// openPeople loads the people, and what SCIM has provisioned.
func (d *Directory) openPeople() (err error) {
	d.people, err = setting.OpenGroup(d.db, setting.Definition[Person]{Table: personTable})
	if err != nil {
		return err
	}
	d.groups, err = setting.OpenGroup(d.db, setting.Definition[Group]{Table: groupTable})
	if err != nil {
		return err
	}
	d.scimToken, err = setting.Open(d.db, setting.Definition[scimToken]{Table: scimTokenTable}, scimTokenKey)
	return err
}
