package admin

import (
	"time"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

// Person is someone who has signed in through the identity provider, was provisioned by it, or was offboarded.
type Person struct {
	Email    string      `json:"email"`
	Name     string      `json:"name,omitempty"`
	Role     access.Role `json:"role,omitempty" doc:"What the rules give them now. Left out if they may not sign in."`
	Leads    []string    `json:"leads,omitempty" doc:"The teams of a lead."`
	Groups   []string    `json:"groups,omitempty"`
	Client   string      `json:"client,omitempty" doc:"Their own client, which their first sign-in makes."`
	Team     string      `json:"team,omitempty" doc:"That client's team."`
	SignedIn time.Time   `json:"signed_in,omitzero" required:"false" doc:"Their last sign-in."`
	Left     time.Time   `json:"left,omitzero" required:"false" doc:"When they were offboarded."`
	LeftBy   string      `json:"left_by,omitempty"`
}

// People lists everyone by e-mail address.
func (s *Service) People(who Principal) ([]Person, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	settings := s.signOn.Settings().Value
	groups := s.directory.Groups()
	people := []Person{}
	for _, stored := range s.directory.People() {
		person := Person{Email: stored.Email, Name: stored.Name, Groups: stored.GroupsAmong(groups), SignedIn: stored.Account.SignedIn, Left: stored.Left, LeftBy: stored.LeftBy}
		if placement, err := settings.Place(person.Email, person.Groups); err == nil && !stored.HasLeft() {
			person.Role = placement.Role
			person.Leads = placement.Leads
		}
		if client, found := s.directory.ClientOf(stored); found {
			person.Client = client.Name
			person.Team = client.Team
		}
		people = append(people, person)
	}
	return people, nil
}

// PreviewOffboarding says what Offboard would take away, and changes nothing.
func (s *Service) PreviewOffboarding(who Principal, name string) (access.Offboarding, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return access.Offboarding{}, err
	}
	leaver, err := s.directory.FindLeaver(name)
	if err != nil {
		return access.Offboarding{}, err
	}
	return s.directory.PlanOffboarding(leaver)
}

// Offboard ends all of someone's access, under every client. name is an e-mail address, a key's user, or the name of their client or account.
func (s *Service) Offboard(who Principal, name string) (access.Offboarding, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return access.Offboarding{}, err
	}
	var ended access.Offboarding
	err := s.apply(who, func(change *setting.Change) error {
		leaver, err := s.directory.FindLeaver(name)
		if err != nil {
			return err
		}
		ended, err = s.offboard(change, leaver)
		return err
	})
	return ended, err
}

// offboard also removes the limits of the keys that it revokes.
func (s *Service) offboard(change *setting.Change, leaver access.Leaver) (access.Offboarding, error) {
	if leaver.Person.LeftBy == scimActor {
		// SCIM can undo its own offboarding, but not once an administrator has repeated it.
		leaver.Person.LeftBy = change.Actor()
	}
	ended, err := s.directory.Offboard(change, leaver)
	if err != nil {
		return ended, err
	}
	return ended, s.dropLimitsOfKeys(change, ended.Keys)
}

func (s *Service) dropLimitsOfKeys(change *setting.Change, keys []access.Key) error {
	for _, key := range keys {
		if err := s.replaceLimits(change, setting.Any, quota.Owner{Scope: quota.Key, Name: key.ID}, nil); err != nil {
			return err
		}
	}
	return nil
}

// Reinstate lets someone who was offboarded sign in again, and resumes their client. What was revoked stays revoked.
func (s *Service) Reinstate(who Principal, email string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error {
		person, found := s.directory.PersonNamed(email)
		if !found {
			return problem.NotFound("nobody here has the address %.100q; if that is a client's name, resume the client", email)
		}
		_, err := s.directory.Reinstate(change, person)
		return err
	})
}
