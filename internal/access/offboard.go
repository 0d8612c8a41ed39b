package access

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/base/words"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

// offboardedReason is the reason for which a leaver's client is suspended.
const offboardedReason = "Offboarded"

// Offboarded reports whether the client was suspended because its owner left.
func (s ClientSettings) Offboarded() bool { return s.SuspendedReason == offboardedReason }

// Leaver is someone whose access is to end.
type Leaver struct {
	// Person is zero if the leaver has no record here yet.
	Person Person
	// Names holds all that a key, an account or a token's maker may call the leaver. The first is for people to read.
	Names []string
	// Client is the leaver's own client, or "".
	Client string
}

// Offboarding is what the end of someone's access takes away.
type Offboarding struct {
	Name     string   `json:"name"`
	Client   string   `json:"client,omitempty" doc:"Their own client, which is suspended. Its usage and limits stay."`
	Keys     []Key    `json:"keys" doc:"The keys and sign-ins that are revoked: those of their own client, and any other whose user they are."`
	Accounts []string `json:"accounts" doc:"Their console accounts, which are deleted."`
	Tokens   []Token  `json:"tokens" doc:"The API tokens that they made, themselves or through another token, which are revoked."`
	Warnings []string `json:"warnings" doc:"What they may still know, and is left working."`
}

// FindLeaver works out who is meant by an e-mail address, a key's user, or the name of a client or an account.
func (d *Directory) FindLeaver(name string) (Leaver, error) {
	if err := cleanName(&name); err != nil {
		return Leaver{}, err
	}
	if person, found := d.PersonNamed(name); found {
		return d.LeaverOf(person), nil
	}
	client, err := d.Client(name)
	if err != nil {
		return d.findUser(name)
	}
	users := d.UsersOf(client.Name)
	if _, owned := d.OwnerOf(client); !owned && len(users) > 1 {
		return Leaver{}, problem.Conflict("name", "the keys of client %q belong to several people (%s); offboard each of them, or suspend the client", client.Name, words.Some(users))
	}
	return d.LeaverOfClient(client, users), nil
}

// findUser is FindLeaver for a name that is no person's and no client's.
func (d *Directory) findUser(name string) (Leaver, error) {
	leaver := Leaver{Names: []string{name}}
	if client, found := d.ClientMadeFor(name); found {
		leaver.Client = client.Name
	}
	ending, err := d.PlanOffboarding(leaver)
	if err != nil {
		return Leaver{}, err
	}
	if leaver.Client == "" && len(ending.Keys)+len(ending.Accounts)+len(ending.Tokens)+len(ending.Warnings) == 0 {
		return Leaver{}, problem.NotFound("no person, client, working key or account has the name %q", name)
	}
	return leaver, nil
}

// LeaverOf returns a person as a leaver.
func (d *Directory) LeaverOf(person Person) Leaver {
	leaver := Leaver{Person: person, Names: person.currentNames()}
	for _, former := range person.FormerEmails {
		if _, reused := d.PersonNamed(former); !reused {
			leaver.Names = append(leaver.Names, former)
		}
	}
	if client, found := d.ClientOf(person); found {
		leaver.Client = client.Name
	} else if client, found := d.ClientMadeFor(person.Email); found {
		leaver.Client = client.Name
	}
	return leaver
}

// LeaverOfClient returns a client's owner as a leaver. They also go by those of users who have no other client of their own.
func (d *Directory) LeaverOfClient(client Client, users []string) Leaver {
	if owner, found := d.OwnerOf(client); found {
		return d.LeaverOf(owner)
	}
	leaver := Leaver{Names: []string{client.Name}, Client: client.Name}
	for _, user := range append([]string{client.Name}, users...) {
		person, known := d.PersonNamed(user)
		if !known {
			person.Email = user
		}
		if own := d.LeaverOf(person).Client; own != "" && own != client.Name {
			continue
		}
		leaver.Names = append(leaver.Names, user)
		if known {
			leaver.Person = person
		}
	}
	return leaver
}

// UsersOf lists the users whom a client's keys name, the oldest key's first.
func (d *Directory) UsersOf(client string) (users []string) {
	for _, key := range slices.Backward(d.Keys(client)) {
		if key.User != "" && !hasName(users, key.User) {
			users = append(users, key.User)
		}
	}
	return users
}

// PlanOffboarding finds all that Offboard would take away.
func (d *Directory) PlanOffboarding(leaver Leaver) (Offboarding, error) {
	ending := Offboarding{Name: leaver.Names[0], Client: leaver.Client, Accounts: []string{}}
	ending.Keys, ending.Warnings = d.keysOfLeaver(leaver, time.Now())
	accounts, err := d.Admins()
	if err != nil {
		return Offboarding{}, err
	}
	someoneStays := slices.ContainsFunc(accounts, func(a Admin) bool { return a.inCharge() && !hasName(leaver.Names, a.Name) })
	for _, account := range accounts {
		switch {
		case !hasName(leaver.Names, account.Name):
		case account.inCharge() && !someoneStays:
			ending.Warnings = append(ending.Warnings, fmt.Sprintf("The account %q stays, since it is the last admin with a password. Reset that password.", account.Name))
		default:
			ending.Accounts = append(ending.Accounts, account.Name)
		}
	}
	tokens, err := d.Tokens()
	ending.Tokens = slices.DeleteFunc(tokens, func(token Token) bool { return !hasName(leaver.Names, token.Maker()) })
	return ending, err
}

// keysOfLeaver returns a leaver's keys, and a warning for each shared client of theirs that has keys with no user.
func (d *Directory) keysOfLeaver(leaver Leaver, now time.Time) (keys []Key, warnings []string) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	keys = []Key{}
	warnings = []string{}
	for client, clientKeys := range d.keysOf {
		before := len(keys)
		unassigned := 0
		for _, live := range clientKeys {
			switch key := live.current().Key; {
			case key.Ended(now):
			case client == Fold(leaver.Client) || hasName(leaver.Names, key.User):
				keys = append(keys, key)
			case key.User == "":
				unassigned++
			}
		}
		if len(keys) > before && unassigned > 0 {
			warnings = append(warnings, fmt.Sprintf("The client %q keeps %s with no user. Rotate any that they knew.", d.clients[client].Name, words.Plural(unassigned, "key")))
		}
	}
	slices.SortFunc(keys, func(a, b Key) int { return cmp.Or(cmp.Compare(a.Client, b.Client), a.Created.Compare(b.Created)) })
	slices.Sort(warnings)
	return keys, warnings
}

// Offboard has change end a leaver's sessions, sign-ins, keys, accounts and API tokens, and suspend their client.
func (d *Directory) Offboard(change *setting.Change, leaver Leaver) (Offboarding, error) {
	ending, err := d.PlanOffboarding(leaver)
	if err != nil {
		return Offboarding{}, err
	}
	change.Log("person.offboard", ending.Name, "")
	if err := d.markLeft(change, leaver); err != nil {
		return Offboarding{}, err
	}
	if leaver.Client != "" {
		_, err := d.UpdateClient(change, setting.Any, leaver.Client, func(s *ClientSettings) {
			s.Suspended = true
			s.SuspendedReason = offboardedReason
		})
		if err != nil {
			return Offboarding{}, err
		}
	}
	deleteAccounts(change, ending.Accounts)
	revokeTokens(change, ending.Tokens)
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, key := range ending.Keys {
		d.revoke(change, d.keys[key.ID].current())
	}
	return ending, nil
}

// markLeft keeps a leaver from signing in, even one who never has.
func (d *Directory) markLeft(change *setting.Change, leaver Leaver) error {
	person := leaver.Person
	if person.ID == "" {
		at := slices.IndexFunc(leaver.Names, func(name string) bool { return strings.Contains(name, "@") })
		if at < 0 {
			return nil
		}
		person = NewPerson()
		person.Email = leaver.Names[at]
	}
	if client, err := d.Client(leaver.Client); err == nil {
		person.Client = client.Name
		person.ClientCreated = client.Created
	}
	if !person.HasLeft() {
		person.Left = stamp()
		person.LeftBy = change.Actor()
	}
	person.Account.RefreshToken = nil
	endSessionsOf(change, person)
	_, err := d.SavePerson(change, person)
	return err
}

func deleteAccounts(change *setting.Change, names []string) {
	for _, name := range names {
		change.Log("administrator.delete", name, "")
		change.Write(func(tx *store.Tx) error {
			account, err := getAdmin(tx, name)
			if err != nil {
				return err
			}
			if err := deleteAdmin(tx, account); err != nil {
				return err
			}
			return checkSomeoneInCharge(tx, account)
		})
	}
}

func revokeTokens(change *setting.Change, tokens []Token) {
	for _, token := range tokens {
		change.Log("token.revoke", token.Name, "")
		change.Write(func(tx *store.Tx) error {
			_, err := deleteToken(tx, token.ID)
			return err
		})
	}
}

// Reinstate has change let someone who was offboarded sign in again, perhaps with a new account
// at the identity provider. Their client is resumed. What was revoked stays revoked.
func (d *Directory) Reinstate(change *setting.Change, person Person) (Person, error) {
	if !person.HasLeft() {
		return Person{}, problem.Conflict("", "%s has not been offboarded", person.Email)
	}
	person.Left = time.Time{}
	person.LeftBy = ""
	person.Account = ProviderAccount{}
	change.Log("person.reinstate", person.Email, "")
	if client, found := d.ClientOf(person); found && client.Offboarded() {
		if _, err := d.UpdateClient(change, setting.Any, client.Name, func(s *ClientSettings) { s.Suspended = false }); err != nil {
			return Person{}, err
		}
	}
	return d.SavePerson(change, person)
}
