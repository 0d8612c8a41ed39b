package admin

import (
	"fmt"
	"strings"

	"launchpad/internal/route"
	"launchpad/internal/store/setting"
)

// Aliases lists the aliases by name.
func (s *Service) Aliases(who Principal) ([]setting.Current[route.Alias], error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.router.Aliases(), nil
}

// SetAlias makes or replaces an alias. With setting.Unset as seen, it only makes one.
func (s *Service) SetAlias(who Principal, seen setting.Revision, typed route.Alias) (setting.Current[route.Alias], error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return setting.Current[route.Alias]{}, err
	}
	var name string
	err := s.apply(who, func(change *setting.Change) error {
		after, err := s.router.SetAlias(change, seen, typed)
		if err != nil {
			return err
		}
		name = after.Name
		if !change.Modified() {
			return nil
		}
		change.Log("alias.update", name, fromTo(describeAlias(s.router.Alias(name).Value), describeAlias(after)))
		return nil
	})
	return s.router.Alias(name), err
}

// DeleteAlias removes an alias.
func (s *Service) DeleteAlias(who Principal, seen setting.Revision, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error {
		change.Log("alias.delete", name, fromTo(describeAlias(s.router.Alias(name).Value), ""))
		return s.router.DeleteAlias(change, seen, name)
	})
}

func describeAlias(a route.Alias) string {
	if len(a.Models) == 0 {
		return "none"
	}
	return fmt.Sprintf("%s (when %s, after %s)", strings.Join(a.Models, " then "), strings.Trim(fmt.Sprint(a.When), "[]"), a.Wait())
}
