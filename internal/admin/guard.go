package admin

import (
	"cmp"

	"launchpad/internal/guard"
	"launchpad/internal/store/setting"
)

// GuardPolicy returns what a team adds to the guard's policy, or for "" the appliance's own.
func (s *Service) GuardPolicy(who Principal, team string) (setting.Current[guard.Policy], error) {
	if err := who.may(View, team); err != nil {
		return setting.Current[guard.Policy]{}, err
	}
	team, err := s.guardedTeam(team)
	if err != nil {
		return setting.Current[guard.Policy]{}, err
	}
	return s.guard.Policy(team), nil
}

// EditGuardPolicy changes what GuardPolicy returns. A lead cannot, since a team's policy is a rule that the team must keep.
func (s *Service) EditGuardPolicy(who Principal, seen setting.Revision, team string, edit func(guard.Policy) guard.Policy) (setting.Current[guard.Policy], error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return setting.Current[guard.Policy]{}, err
	}
	err := s.apply(who, func(change *setting.Change) error {
		name, err := s.guardedTeam(team)
		if err != nil {
			return err
		}
		before := s.guard.Policy(name).Value
		after, err := s.guard.SetPolicy(change, seen, name, edit(before))
		if err != nil || !change.Modified() {
			return err
		}
		change.Log("guard.update", cmp.Or(name, "the appliance"), fromTo(cmp.Or(before.Summary(), "the defaults"), cmp.Or(after.Summary(), "the defaults")))
		return nil
	})
	return s.guard.Policy(team), err
}

// guardedTeam returns a team's name as it is stored, or "" for "".
func (s *Service) guardedTeam(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	team, err := s.directory.Team(name)
	return team.Name, err
}
