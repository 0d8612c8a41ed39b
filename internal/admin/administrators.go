package admin

import (
	"launchpad/internal/access"
	"launchpad/internal/store/audit"
	"launchpad/internal/store/setting"
)

// Administrators lists the accounts for the console, by name.
func (s *Service) Administrators(who Principal) ([]access.Admin, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.directory.Admins()
}

// CreateAdministrator adds an account. It can sign in once it has used a password link.
func (s *Service) CreateAdministrator(who Principal, name string, role access.Role, teams ...string) (access.Admin, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return access.Admin{}, err
	}
	return s.directory.CreateAdmin(who.name, name, role, teams...)
}

// SetRole changes an account's role, for its open sessions too.
func (s *Service) SetRole(who Principal, seen setting.Revision, name string, role access.Role, teams ...string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.directory.SetRole(who.name, seen, name, role, teams...)
}

// DeleteAdministrator removes an account and ends its sessions.
func (s *Service) DeleteAdministrator(who Principal, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.directory.DeleteAdmin(who.name, name)
}

// PasswordLink returns the token of a one-time link that sets an account's password.
func (s *Service) PasswordLink(who Principal, name string) (string, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return "", err
	}
	return s.directory.PasswordLink(who.name, name, s.now())
}

// Tokens lists the API tokens, newest first.
func (s *Service) Tokens(who Principal) ([]access.Token, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.directory.Tokens()
}

// CreateToken adds an API token, and returns it with its secret, which cannot be had again.
func (s *Service) CreateToken(who Principal, name string, role access.Role, teams ...string) (access.Token, string, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return access.Token{}, "", err
	}
	return s.directory.CreateTokenFor(who.name, who.tokenMaker, name, role, teams...)
}

// RevokeToken removes the API token with the given ID.
func (s *Service) RevokeToken(who Principal, id string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.directory.RevokeToken(who.name, id)
}

// Activity returns up to limit events of the audit log, newest first.
// Unless before is 0, they are older than the event with that ID.
func (s *Service) Activity(who Principal, before uint64, limit int) ([]audit.Event, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return audit.Events(s.db, before, limit)
}
