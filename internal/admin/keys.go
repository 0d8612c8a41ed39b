package admin

import (
	"cmp"
	"strings"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/quota"
)

// Keys lists a client's keys, newest first, revoked ones included.
func (s *Service) Keys(who Principal, client string) ([]access.Key, error) {
	if err := who.may(View, s.teamOfClient(client)); err != nil {
		return nil, err
	}
	if _, err := s.directory.Client(client); err != nil {
		return nil, err
	}
	return s.directory.Keys(client), nil
}

// Key returns the key with the given ID, even if its client was deleted.
func (s *Service) Key(who Principal, id string) (access.Key, error) {
	if err := who.may(View, s.teamOfKey(id)); err != nil {
		return access.Key{}, err
	}
	return s.directory.Key(id)
}

// CreateKey gives a client a new key, and returns it with its secret, which cannot be had again.
func (s *Service) CreateKey(who Principal, client string, settings access.KeySettings) (access.Key, string, error) {
	if err := who.may(Change, s.teamOfClient(client)); err != nil {
		return access.Key{}, "", err
	}
	if err := s.checkMayNameUser(who, settings.User); err != nil {
		return access.Key{}, "", err
	}
	return s.directory.CreateKey(who.name, client, settings)
}

// CreateKeyLink gives a client a new key, and returns it with the token of a link that hands it over once.
func (s *Service) CreateKeyLink(who Principal, client string, settings access.KeySettings) (access.Key, string, error) {
	if err := who.may(Change, s.teamOfClient(client)); err != nil {
		return access.Key{}, "", err
	}
	if err := s.checkMayNameUser(who, settings.User); err != nil {
		return access.Key{}, "", err
	}
	return s.directory.CreateKeyLink(who.name, client, settings)
}

// RotateKey replaces a key's secret, and returns the key with the new one.
// overlap is a span such as "2h" or "7 days" for which the old one still works, or blank for none.
func (s *Service) RotateKey(who Principal, id, overlap string) (access.Key, string, error) {
	if err := who.may(Change, s.teamOfKey(id)); err != nil {
		return access.Key{}, "", err
	}
	span, ok := parseSpan(cmp.Or(strings.TrimSpace(overlap), "0"))
	if !ok {
		return access.Key{}, "", problem.Invalid("overlap", "%.40q is not a span like 2h or 7d", overlap)
	}
	return s.directory.RotateKey(who.name, id, span)
}

// RevokeKey ends a key for good, and removes its limits.
func (s *Service) RevokeKey(who Principal, id string) error {
	if err := who.may(Change, s.teamOfKey(id)); err != nil {
		return err
	}
	return s.revokeKey(who, id)
}

func (s *Service) revokeKey(who Principal, id string) error {
	if err := s.directory.RevokeKey(who.name, id); err != nil {
		return err
	}
	return s.dropLimitsOfEndedKeys(who, quota.Owner{Scope: quota.Key, Name: id})
}
