package admin

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"launchpad/internal/access"
	"launchpad/internal/access/sso"
	"launchpad/internal/base/problem"
	"launchpad/internal/cli/connect"
	"launchpad/internal/store/setting"
)

// SignOnSettings is how single sign-on is set up, without its secrets.
type SignOnSettings struct {
	sso.Settings
	HasSecret bool             `json:"has_client_secret"`
	SCIMToken access.SCIMToken `json:"scim_token"`
}

// SignOnSettings reads the settings of single sign-on.
func (s *Service) SignOnSettings(who Principal) (setting.Current[SignOnSettings], error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return setting.Current[SignOnSettings]{}, err
	}
	return setting.Convert(s.signOn.Settings(), func(settings sso.Settings) SignOnSettings {
		return SignOnSettings{Settings: settings, HasSecret: s.signOn.HasSecret(), SCIMToken: s.directory.SCIMToken()}
	}), nil
}

// EditSignOn changes the settings with edit, and moves the clients of the people whom the
// rules now place in another team. A nil secret keeps the client secret, and a blank one removes it.
func (s *Service) EditSignOn(who Principal, seen setting.Revision, secret *string, edit func(*sso.Settings)) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error {
		before := s.signOn.Settings().Value
		typed := before
		typed.Rules = slices.Clone(before.Rules)
		edit(&typed)
		if err := s.spellRuleTeams(typed.Rules, before.Rules); err != nil {
			return err
		}
		after, err := s.signOn.Set(change, seen, typed, secret)
		if err != nil || !change.Modified() {
			return err
		}
		changes := difference(describeSignOn(before), describeSignOn(after), "; ")
		change.Log("sso.update", "single sign-on", cmp.Or(changes, "the client secret or the rules' order"))
		return s.followTeams(change, after, s.directory.Groups())
	})
}

// spellRuleTeams gives each rule's team its stored spelling. A rule that is there already may keep a team that has been deleted.
func (s *Service) spellRuleTeams(rules, before []sso.Rule) error {
	for i, rule := range rules {
		team, err := s.directory.Team(rule.Team)
		if err == nil || access.Fold(rule.Team) == "" {
			rules[i].Team = team.Name
		} else if !slices.Contains(before, rule) {
			return problem.Invalid("team", "there is no team named %.100q", rule.Team)
		}
	}
	return nil
}

func describeSignOn(settings sso.Settings) []string {
	facts := []string{
		onOrOff(settings.Enabled),
		"issuer " + cmp.Or(settings.Issuer, "none"),
		"client ID " + cmp.Or(settings.ClientID, "none"),
		"scopes " + cmp.Or(strings.Join(settings.Scopes, " "), "by default"),
		"claims " + settings.EmailClaim + " and " + settings.GroupsClaim,
		"trust in addresses " + onOrOff(settings.TrustEmail),
		"domains " + cmp.Or(strings.Join(settings.Domains, " "), "all"),
		"tokens of " + strconv.Itoa(settings.TokenMinutes) + " minutes",
	}
	for _, rule := range settings.Rules {
		facts = append(facts, rule.String())
	}
	return facts
}

// BeginSignOnTest is SignOn.Begin for an administrator who tries the settings, even while they are off.
func (s *Service) BeginSignOnTest(who Principal, callback string) (attempt sso.Attempt, page string, err error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return sso.Attempt{}, "", err
	}
	return s.signOn.Begin(callback)
}

// SignOnTest is what a sign-in would have made of the account that an administrator tried.
type SignOnTest struct {
	Email  string
	Groups []string
	sso.Placement
	// Refusal says why the person would be turned away, or is "".
	Refusal string
	// CanConfirm is true if the provider gave a refresh token.
	CanConfirm bool
}

// FinishSignOnTest checks the provider's answer as a sign-in does, and stores nothing.
func (s *Service) FinishSignOnTest(ctx context.Context, who Principal, attempt sso.Attempt, answer url.Values) (SignOnTest, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return SignOnTest{}, err
	}
	identity, err := s.signOn.Finish(ctx, attempt, answer)
	if err != nil {
		return SignOnTest{}, err
	}
	person, refusal := s.recognize(identity, s.now())
	test := SignOnTest{Email: identity.Email, Groups: identity.Groups, CanConfirm: identity.RefreshToken != nil}
	if refusal == nil {
		test.Placement, refusal = s.place(person)
	}
	if refusal != nil {
		test.Refusal = refusal.Error()
	}
	return test, nil
}

// PolicyFiles returns, for each system, the managed settings that point Claude Code's /login at origin.
func (s *Service) PolicyFiles(who Principal, origin string) ([]connect.PolicyFile, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return connect.PolicyFiles(origin, s.ca != nil), nil
}

// ReplaceSCIMToken makes the token with which the identity provider calls SCIM, and ends the old one. The secret cannot be had again.
func (s *Service) ReplaceSCIMToken(who Principal) (secret string, err error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return "", err
	}
	err = s.apply(who, func(change *setting.Change) (err error) {
		secret, err = s.directory.ReplaceSCIMToken(change)
		return err
	})
	return secret, err
}

// RevokeSCIMToken turns SCIM off. The people and groups that it has provisioned stay.
func (s *Service) RevokeSCIMToken(who Principal) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, s.directory.RevokeSCIMToken)
}
