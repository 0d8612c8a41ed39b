package admin

import (
	"context"
	"net/url"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/access/sso"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

// ErrSignOnOff refuses a sign-in while single sign-on is not in use.
var ErrSignOnOff = problem.Forbidden("single sign-on is not turned on here; ask an administrator for a key")

// SignOn is the Gate of the people whom the identity provider vouches for. Its methods need no Principal.
type SignOn struct{ service *Service }

// NewSignOn returns the way into a service through its identity provider.
func NewSignOn(service *Service) SignOn { return SignOn{service} }

// Enabled reports whether people can sign in through the identity provider.
func (g SignOn) Enabled() bool { return g.service.signOn.Settings().Value.Enabled }

// Begin returns a new attempt for a browser to keep, and the provider's page to send it to.
func (g SignOn) Begin(callback string) (attempt sso.Attempt, page string, err error) {
	if !g.Enabled() {
		return sso.Attempt{}, "", ErrSignOnOff
	}
	return g.service.signOn.Begin(callback)
}

// Finish checks the provider's answer, and returns the token of a new session. A first sign-in makes the person's client.
func (g SignOn) Finish(ctx context.Context, attempt sso.Attempt, answer url.Values, now time.Time) (session string, err error) {
	s := g.service
	if !g.Enabled() {
		return "", ErrSignOnOff
	}
	identity, err := s.signOn.Finish(ctx, attempt, answer)
	if err != nil {
		return "", err
	}
	err = setting.Apply(s.db, identity.Email, func(change *setting.Change) error {
		person, err := s.recognize(identity, now)
		if err != nil {
			return err
		}
		placement, err := s.place(person)
		if err != nil {
			return err
		}
		change.Log("person.sign_in", person.Email, placement.Role.Describe(placement.Leads))
		person, err = s.giveClient(change, person, placement.Team)
		if err != nil {
			return err
		}
		session = s.directory.StartPersonSession(change, person, now)
		_, err = s.directory.SavePerson(change, person)
		return err
	})
	if err != nil {
		return "", err
	}
	return session, nil
}

// SessionHolder returns the principal of a person's session. Their role is what the rules give them now.
func (g SignOn) SessionHolder(session string, now time.Time) (Principal, error) {
	s := g.service
	person, err := s.directory.PersonSession(session, now)
	if err != nil {
		return Principal{}, err
	}
	placement, err := s.admit(person)
	if err != nil {
		return Principal{}, access.ErrDenied
	}
	caller, err := s.directory.StandIn(person.Client)
	if err != nil {
		return Principal{}, access.ErrDenied
	}
	caller.User = person.Email
	return Principal{name: person.Email, role: placement.Role, teams: placement.Leads, caller: caller, person: person.ID}, nil
}

// recognize returns the person whom the provider has just vouched for, brought up to date but not saved.
func (s *Service) recognize(identity sso.Identity, now time.Time) (access.Person, error) {
	person, known := s.directory.PersonWithAccount(identity.Issuer, identity.Subject)
	if !known {
		person, known = s.directory.PersonNamed(identity.Email)
	}
	if !known {
		person = access.NewPerson()
	}
	before := person.Account
	isSameAccount := before.Issuer == identity.Issuer && before.Subject == identity.Subject
	if !isSameAccount && before.Issuer == identity.Issuer && !person.HasLeft() {
		// An address can be given to a newcomer, who must not inherit its last holder's client.
		return person, problem.Forbidden("%s has signed in here with another account of the identity provider; an administrator can offboard and reinstate them to accept this one", identity.Email)
	}
	if identity.RefreshToken == nil && isSameAccount {
		identity.RefreshToken = before.RefreshToken
	}
	person.SetEmail(identity.Email)
	if person.Provisioned == nil {
		person.Name = access.Shorten(identity.Name)
	}
	person.Account = access.ProviderAccount{
		Issuer: identity.Issuer, Subject: identity.Subject, Groups: identity.Groups, RefreshToken: identity.RefreshToken, SignedIn: now, Confirmed: now,
	}
	return person, nil
}

// place applies the rules to a person, or says why they may not sign in.
func (s *Service) place(person access.Person) (sso.Placement, error) {
	if person.HasLeft() {
		return sso.Placement{}, problem.Forbidden("%s has been offboarded; an administrator can reinstate them", person.Email)
	}
	return s.signOn.Settings().Value.Place(person.Email, person.GroupsAmong(s.directory.Groups()))
}

// admit is place for someone who signed in earlier, and must still be vouched for.
func (s *Service) admit(person access.Person) (sso.Placement, error) {
	settings := s.signOn.Settings().Value
	if !settings.Enabled {
		return sso.Placement{}, ErrSignOnOff
	}
	placement, err := s.place(person)
	if err != nil {
		return sso.Placement{}, err
	}
	_, hasClient := s.directory.ClientOf(person)
	if !hasClient || person.Account.Confirmed.IsZero() || person.Account.Issuer != settings.Issuer {
		return sso.Placement{}, errSignInEnded
	}
	return placement, nil
}

var errSignInEnded = problem.Forbidden("this sign-in has ended; sign in again")

// giveClient returns the person with a client of their own: the one that they have, one that was made for them, or a new one.
func (s *Service) giveClient(change *setting.Change, person access.Person, team string) (access.Person, error) {
	if _, has := s.directory.ClientOf(person); has {
		return s.followTeam(change, person, team)
	}
	client, adopted := s.directory.ClientMadeFor(person.Email)
	if !adopted {
		if _, err := s.directory.Team(team); team != "" && err != nil {
			return person, problem.Conflict("", "your groups lead to the team %q, which no longer exists; ask an administrator", team)
		}
		var err error
		client, err = s.createClient(change, person.Email, access.ClientSettings{Team: team})
		if err != nil {
			return person, err
		}
	}
	person.Client = client.Name
	person.ClientCreated = client.Created
	if adopted && client.Team == "" {
		person.MappedTeam = ""
		return s.followTeam(change, person, team)
	}
	person.MappedTeam = team
	if !adopted {
		return person, nil
	}
	return person, s.reclaimFromLead(change, client, team)
}

// reclaimFromLead moves an adopted client to its person's team if a lead made it in another, so
// that no lead can claim a newcomer. It revokes the client's keys, which that lead may hold.
// A client that an administrator made stays where it is.
func (s *Service) reclaimFromLead(change *setting.Change, client access.Client, team string) error {
	if !s.hasTeam(team) || access.Fold(team) == access.Fold(client.Team) {
		return nil
	}
	madeByLead, err := s.directory.MadeByLead(client)
	if err != nil || !madeByLead {
		return err
	}
	if _, err := s.directory.UpdateClient(change, setting.Any, client.Name, func(settings *access.ClientSettings) { settings.Team = team }); err != nil {
		return err
	}
	return s.dropLimitsOfKeys(change, s.directory.RevokeKeysOf(change, client.Name, s.now()))
}

func (s *Service) hasTeam(name string) bool {
	_, err := s.directory.Team(name)
	return err == nil
}

// followTeam moves a person's client if their groups lead to another team than before. So a move by an administrator stands until then.
func (s *Service) followTeam(change *setting.Change, person access.Person, team string) (access.Person, error) {
	if access.Fold(team) == access.Fold(person.MappedTeam) || team != "" && !s.hasTeam(team) {
		return person, nil
	}
	person.MappedTeam = team
	_, err := s.directory.UpdateClient(change, setting.Any, person.Client, func(settings *access.ClientSettings) { settings.Team = team })
	return person, err
}

// followTeams moves the clients of everyone whom rules and groups, which may not be in force yet, now lead to another team.
func (s *Service) followTeams(change *setting.Change, settings sso.Settings, groups []access.Group) error {
	for _, person := range s.directory.People() {
		_, hasClient := s.directory.ClientOf(person)
		placement, refused := settings.Place(person.Email, person.GroupsAmong(groups))
		if !hasClient || refused != nil || person.HasLeft() {
			continue
		}
		if err := s.saveInTeam(change, person, placement.Team); err != nil {
			return err
		}
	}
	return nil
}

// saveInTeam is followTeam for a person of whom nothing else changes.
func (s *Service) saveInTeam(change *setting.Change, person access.Person, team string) error {
	moved, err := s.followTeam(change, person, team)
	if err != nil || moved.MappedTeam == person.MappedTeam {
		return err
	}
	_, err = s.directory.SavePerson(change, moved)
	return err
}
