package admin

import (
	"launchpad/internal/access"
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
	return s.directory.CreateKey(who.name, client, settings)
}

// CreateKeyLink gives a client a new key, and returns it with the token of a link that hands it over once.
func (s *Service) CreateKeyLink(who Principal, client string, settings access.KeySettings) (access.Key, string, error) {
	if err := who.may(Change, s.teamOfClient(client)); err != nil {
		return access.Key{}, "", err
	}
	return s.directory.CreateKeyLink(who.name, client, settings)
}

// RotateKey replaces a key's secret, and returns the key with the new one.
func (s *Service) RotateKey(who Principal, id string) (access.Key, string, error) {
	if err := who.may(Change, s.teamOfKey(id)); err != nil {
		return access.Key{}, "", err
	}
	return s.directory.RotateKey(who.name, id)
}

// RevokeKey ends a key for good, and removes its limits.
func (s *Service) RevokeKey(who Principal, id string) error {
	if err := who.may(Change, s.teamOfKey(id)); err != nil {
		return err
	}
	if err := s.directory.RevokeKey(who.name, id); err != nil {
		return err
	}
	return s.dropLimitsOfEndedKeys(who, quota.Owner{Scope: quota.Key, Name: id})
}
