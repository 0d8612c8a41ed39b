package admin

import (
	"fmt"
	"strings"

	"launchpad/internal/route"
)

// Aliases lists the aliases by name.
func (s *Service) Aliases(who Principal) ([]route.Alias, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return append([]route.Alias{}, s.router.Aliases()...), nil
}

// SetAlias makes or replaces an alias.
func (s *Service) SetAlias(who Principal, typed route.Alias) (route.Alias, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return route.Alias{}, err
	}
	before, _ := s.router.Alias(strings.TrimSpace(typed.Name))
	after, err := s.router.SetAlias(typed)
	if err != nil {
		return after, err
	}
	return after, s.audit(who, "alias.update", after.Name, describeAlias(before), describeAlias(after))
}

// DeleteAlias removes an alias.
func (s *Service) DeleteAlias(who Principal, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	before, _ := s.router.Alias(name)
	if err := s.router.DeleteAlias(name); err != nil {
		return err
	}
	return s.audit(who, "alias.delete", name, describeAlias(before), "none")
}

func describeAlias(a route.Alias) string {
	if len(a.Models) == 0 {
		return "none"
	}
	return fmt.Sprintf("%s (when %s, after %s)", strings.Join(a.Models, " then "), strings.Trim(fmt.Sprint(a.When), "[]"), a.Wait())
}
