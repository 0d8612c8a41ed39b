package admin

import (
	"slices"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
)

// MaxOwnKeyDays is the longest that a key which a person makes for themselves can last.
const MaxOwnKeyDays = 366

// OwnKeys lists the keys and sign-ins of a signed-in person's client that have not ended, newest first.
func (s *Service) OwnKeys(who Principal) ([]access.Key, error) {
	person, err := s.personOf(who)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(s.directory.Keys(person.Client), func(key access.Key) bool { return key.Ended(s.now()) }), nil
}

// CreateOwnKey gives a signed-in person a key of their own client, and returns it with its secret, which cannot be had again.
func (s *Service) CreateOwnKey(who Principal, label string, days int) (access.Key, string, error) {
	person, err := s.personOf(who)
	if err != nil {
		return access.Key{}, "", err
	}
	if days < 1 || days > MaxOwnKeyDays {
		return access.Key{}, "", problem.Invalid("days", "must be from 1 to %d", MaxOwnKeyDays)
	}
	return s.directory.CreateOwnKey(person, access.KeySettings{Label: label, Expires: s.now().AddDate(0, 0, days).Truncate(time.Second)})
}

// RevokeOwnKey ends a key or a sign-in of a signed-in person's client.
func (s *Service) RevokeOwnKey(who Principal, id string) error {
	person, err := s.personOf(who)
	if err != nil {
		return err
	}
	if key, err := s.directory.Key(id); err != nil || access.Fold(key.Client) != access.Fold(person.Client) {
		return problem.NotFound("you have no such key")
	}
	return s.revokeKey(who, id)
}
