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
	err := s.apply(who, func(change *setting.Change) (err error) {
		name, err = replaceAlias(s.router, change, seen, typed)
		return err
	})
	return s.router.Alias(name), err
}

// replaceAlias has change set an alias, and log how it differs if it does. It returns the alias's name as it is stored.
func replaceAlias(router *route.Router, change *setting.Change, seen setting.Revision, typed route.Alias) (string, error) {
	writesBefore := change.Writes()
	after, err := router.SetAlias(change, seen, typed)
	if err != nil {
		return "", err
	}
	if change.Writes() > writesBefore {
		change.Log("alias.update", after.Name, fromTo(describeAlias(router.Alias(after.Name).Value), describeAlias(after)))
	}
	return after.Name, nil
}

// DeleteAlias removes an alias.
func (s *Service) DeleteAlias(who Principal, seen setting.Revision, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error { return deleteAlias(s.router, change, seen, name) })
}

func deleteAlias(router *route.Router, change *setting.Change, seen setting.Revision, name string) error {
	change.Log("alias.delete", name, fromTo(describeAlias(router.Alias(name).Value), ""))
	return router.DeleteAlias(change, seen, name)
}

func describeAlias(a route.Alias) string {
	if len(a.Models) == 0 {
		return "none"
	}
	return fmt.Sprintf("%s (when %s, after %s)", strings.Join(a.Models, " then "), strings.Trim(fmt.Sprint(a.When), "[]"), a.Wait())
}
