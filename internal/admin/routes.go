package admin

import (
	"fmt"
	"strings"

	"launchpad/internal/route"
)

// SetAlias makes or replaces an alias.
func (s *Service) SetAlias(by string, typed route.Alias) (route.Alias, error) {
	before, _ := s.Router.Alias(strings.TrimSpace(typed.Name))
	after, err := s.Router.SetAlias(typed)
	if err != nil {
		return after, err
	}
	return after, s.audit(by, "alias.update", after.Name, describeAlias(before), describeAlias(after))
}

// DeleteAlias removes an alias.
func (s *Service) DeleteAlias(by, name string) error {
	before, _ := s.Router.Alias(name)
	if err := s.Router.DeleteAlias(name); err != nil {
		return err
	}
	return s.audit(by, "alias.delete", name, describeAlias(before), "none")
}

func describeAlias(a route.Alias) string {
	if len(a.Models) == 0 {
		return "none"
	}
	return fmt.Sprintf("%s (when %s, after %s)", strings.Join(a.Models, " then "), strings.Trim(fmt.Sprint(a.When), "[]"), a.Wait())
}
