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

// personTable is keyed by ID.
const personTable store.Table[Person] = "people"

// Person is someone whom the identity provider has signed in or provisioned, or who was offboarded.
type Person struct {
	ID    string `json:"id"`
	Email string `json:"email"`
	// FormerEmails are kept because keys may still name them.
	FormerEmails []string  `json:"former_emails,omitempty"`
	Name         string    `json:"name,omitempty"`
	Created      time.Time `json:"created"`

	// Account is zero until the first sign-in.
	Account ProviderAccount `json:"account,omitzero"`
	// Provisioned is nil unless SCIM manages the person.
	Provisioned *Provisioned `json:"provisioned,omitempty"`

	// Client names the person's own client. ClientCreated tells it from a later client of the same name.
	Client        string    `json:"client,omitempty"`
	ClientCreated time.Time `json:"client_created,omitzero"`
	// MappedTeam is the team that the person's groups last led to. The client moves only when this changes.
	MappedTeam string `json:"mapped_team,omitempty"`

	// Left is when the person was offboarded, and LeftBy is who did it.
	Left   time.Time `json:"left,omitzero"`
	LeftBy string    `json:"left_by,omitempty"`
}

// ProviderAccount is what the identity provider last said of a person.
type ProviderAccount struct {
	Issuer  string   `json:"issuer"`
	Subject string   `json:"subject"`
	Groups  []string `json:"groups,omitempty"`
	// RefreshToken is sealed. With it the provider can be asked whether the account is still good.
	RefreshToken []byte    `json:"refresh_token,omitempty"`
	SignedIn     time.Time `json:"signed_in"`
	// Confirmed is when the provider last vouched for the person. It is zero once it has refused to.
	Confirmed time.Time `json:"confirmed,omitzero"`
}

// Provisioned is what SCIM says of a person, besides their name.
type Provisioned struct {
	Email      string `json:"email,omitempty"`
	UserName   string `json:"user_name"`
	ExternalID string `json:"external_id,omitempty"`
	GivenName  string `json:"given_name,omitempty"`
	FamilyName string `json:"family_name,omitempty"`
	Active     bool   `json:"active"`
}

// NewPerson returns a person who has not been saved yet.
func NewPerson() Person { return Person{ID: newID("usr_"), Created: stamp()} }

// HasLeft reports whether the person was offboarded.
func (p Person) HasLeft() bool { return !p.Left.IsZero() }

// SetEmail changes the person's address, and remembers the old one.
func (p *Person) SetEmail(email string) {
	if p.Email != "" && Fold(p.Email) != Fold(email) {
		p.FormerEmails = sortedSet(append(slices.Clone(p.FormerEmails), p.Email))
	}
	p.Email = email
}

// currentNames lists the names that the person goes by now.
func (p Person) currentNames() []string {
	if p.Provisioned == nil {
		return []string{p.Email}
	}
	return []string{p.Email, p.Provisioned.Email, p.Provisioned.UserName}
}

func (p *Person) clean() error {
	if err := cmp.Or(cleanNameAs("email", &p.Email), cleanText("name", &p.Name)); err != nil {
		return err
	}
	if p.Provisioned == nil {
		return nil
	}
	provisioned := *p.Provisioned
	p.Provisioned = &provisioned
	return cmp.Or(cleanNameAs("userName", &provisioned.UserName), cleanText("emails", &provisioned.Email), cleanText("externalId", &provisioned.ExternalID),
		cleanText("givenName", &provisioned.GivenName), cleanText("familyName", &provisioned.FamilyName))
}

// People lists everyone by e-mail address.
func (d *Directory) People() []Person {
	people := []Person{}
	for _, person := range d.people.All() {
		people = append(people, person.Value)
	}
	slices.SortFunc(people, func(a, b Person) int {
		return cmp.Or(strings.Compare(a.Email, b.Email), strings.Compare(a.ID, b.ID))
	})
	return people
}

// Person returns the person with the given ID.
func (d *Directory) Person(id string) (Person, bool) {
	person := d.people.Get(id)
	return person.Value, person.Stored()
}

// PersonNamed returns the person who has name as their e-mail address or their SCIM user name.
func (d *Directory) PersonNamed(name string) (Person, bool) {
	return d.findPerson(func(p Person) bool { return hasName(p.currentNames(), name) })
}

// PersonWithAccount returns the person who has signed in with an account of the identity provider.
func (d *Directory) PersonWithAccount(issuer, subject string) (Person, bool) {
	return d.findPerson(func(p Person) bool { return p.Account.Issuer == issuer && p.Account.Subject == subject })
}

func (d *Directory) findPerson(matches func(Person) bool) (Person, bool) {
	for _, person := range d.people.All() {
		if matches(person.Value) {
			return person.Value, true
		}
	}
	return Person{}, false
}

// hasName reports whether name is one of names, in any spelling. A blank name is nobody's.
func hasName(names []string, name string) bool {
	folded := Fold(name)
	return folded != "" && slices.ContainsFunc(names, func(other string) bool { return Fold(other) == folded })
}

// SavePerson has change store a person. The caller logs why.
func (d *Directory) SavePerson(change *setting.Change, person Person) (Person, error) {
	if err := person.clean(); err != nil {
		return Person{}, err
	}
	stored, _ := d.Person(person.ID)
	for _, name := range person.currentNames() {
		if hasName(stored.currentNames(), name) {
			continue
		}
		if _, taken := d.PersonNamed(name); taken {
			return Person{}, problem.Conflict("", "someone else here has the name %q", name)
		}
	}
	return person, d.people.Set(change, setting.Any, person.ID, person)
}

// ClientOf returns a person's own client, if it still exists.
func (d *Directory) ClientOf(person Person) (Client, bool) {
	client, err := d.Client(person.Client)
	return client, err == nil && client.Created.Equal(person.ClientCreated)
}

// OwnerOf returns the person whose own client this is.
func (d *Directory) OwnerOf(client Client) (Person, bool) {
	return d.findPerson(func(p Person) bool { return p.Client == client.Name && p.ClientCreated.Equal(client.Created) })
}

// ClientMadeFor returns the client that an administrator made for a user, if it is nobody
// else's: the one of that name, or else the only one whose keys are all that user's own.
func (d *Directory) ClientMadeFor(user string) (Client, bool) {
	var candidates []Client
	if named, err := d.Client(user); err == nil {
		candidates = []Client{named}
	} else {
		candidates = d.clientsOnlyUsedBy(user)
	}
	if len(candidates) != 1 {
		return Client{}, false
	}
	_, taken := d.OwnerOf(candidates[0])
	return candidates[0], !taken
}

func (d *Directory) clientsOnlyUsedBy(user string) (clients []Client) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	isAnothers := func(key *liveKey) bool {
		return !hasName([]string{key.record.User}, user) || key.record.Application != ""
	}
	for name, client := range d.clients {
		keys := d.keysOf[name]
		if len(keys) > 0 && !slices.ContainsFunc(keys, isAnothers) {
			clients = append(clients, client.Client)
		}
	}
	return clients
}
