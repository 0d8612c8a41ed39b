package sso

import (
	"cmp"
	"slices"
	"strings"

	"launchpad/internal/access"
	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
)

// RoleDeveloper is the role of a person who has their own page, and no access to the console.
const RoleDeveloper access.Role = "developer"

// Everyone is the group of a rule that matches anyone with an address in the allowed domains.
const Everyone = "*"

// roles lists the roles, from the weakest to the strongest.
var roles = []access.Role{RoleDeveloper, access.RoleViewer, access.RoleLead, access.RoleAdmin}

// Rule gives a role, and perhaps a team, to the members of a group or to one person.
type Rule struct {
	Group string      `json:"group,omitempty" doc:"A group as the provider names it, or * for everyone in the domains."`
	Email string      `json:"email,omitempty" doc:"One person's address, in place of a group."`
	Role  access.Role `json:"role" required:"false" doc:"developer (the default), viewer, lead or admin."`
	Team  string      `json:"team,omitempty" doc:"The team of the members' clients. A lead also leads it."`
}

func (r Rule) String() string {
	text := cmp.Or(r.Group, r.Email) + " as " + string(r.Role)
	if r.Team == "" {
		return text
	}
	return text + " in " + r.Team
}

func cleanRules(typed []Rule, hasDomains bool) ([]Rule, error) {
	if len(typed) > maxRules {
		return nil, problem.Invalid("rules", "there can be at most %d rules", maxRules)
	}
	rules := []Rule{}
	for _, rule := range typed {
		rule.Group = names.Tidy(rule.Group)
		rule.Email = names.Fold(rule.Email)
		rule.Role = cmp.Or(access.Role(names.Fold(string(rule.Role))), RoleDeveloper)
		switch {
		case (rule.Group == "") == (rule.Email == ""):
			return nil, problem.Invalid("group", "a rule needs either a group or an e-mail address")
		case rule.Email != "" && strings.Count(rule.Email, "@") != 1:
			return nil, problem.Invalid("email", "must be one address")
		case len(rule.Group+rule.Email) > maxTextBytes:
			return nil, problem.Invalid("", "a group or an address can have at most %d bytes", maxTextBytes)
		case !slices.Contains(roles, rule.Role):
			return nil, problem.Invalid("role", "must be developer, viewer, lead or admin")
		case rule.Role == access.RoleLead && rule.Team == "":
			return nil, problem.Invalid("team", "is required for a lead")
		case rule.Group == Everyone && !hasDomains:
			return nil, problem.Invalid("", "a rule for everyone needs the allowed domains, since some providers sign in anybody")
		}
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules, nil
}

// Placement is what the rules make of a person.
type Placement struct {
	Role access.Role
	// Team is that of the person's own client, or "".
	Team string
	// Leads lists the teams of a lead.
	Leads []string
}

// Place applies the rules, or says why the person may not sign in. Of the rules
// that match, the strongest role counts, and the first team. A rule for everyone comes last.
func (s Settings) Place(email string, groups []string) (Placement, error) {
	domain := names.Fold(email[strings.LastIndex(email, "@")+1:])
	if len(s.Domains) > 0 && !slices.Contains(s.Domains, domain) {
		return Placement{}, problem.Forbidden("%s is not in a domain that may sign in here", email)
	}
	belongs := map[string]bool{}
	for _, group := range groups {
		belongs[groupKey(group)] = true
	}
	var matching, forEveryone []Rule
	for _, rule := range s.Rules {
		switch {
		case rule.Group == Everyone:
			forEveryone = append(forEveryone, rule)
		case rule.Group != "" && belongs[groupKey(rule.Group)], rule.Email == names.Fold(email):
			matching = append(matching, rule)
		}
	}
	matching = append(matching, forEveryone...)
	if len(matching) == 0 {
		return Placement{}, problem.Forbidden("%s is in no group that may sign in here; ask an administrator", email)
	}
	var placement Placement
	for _, rule := range matching {
		placement.Team = cmp.Or(placement.Team, rule.Team)
		if slices.Index(roles, rule.Role) > slices.Index(roles, placement.Role) {
			placement.Role = rule.Role
		}
		if rule.Role == access.RoleLead {
			placement.Leads = append(placement.Leads, rule.Team)
		}
	}
	if placement.Role != access.RoleLead {
		placement.Leads = nil
	}
	return placement, nil
}

// groupKey is the same for all spellings of a group. Keycloak writes a group as its path, with a slash in front.
func groupKey(group string) string { return strings.TrimPrefix(names.Fold(group), "/") }
