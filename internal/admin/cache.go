package admin

import (
	"fmt"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/gateway/cache"
)

// CacheSettings are the response cache's.
type CacheSettings struct {
	Enabled    bool `json:"enabled"`
	TTLMinutes int  `json:"ttl_minutes" required:"false" minimum:"0" maximum:"43200" doc:"How long an answer is kept. Left out, it stays as it is."`
	FromFile   bool `json:"from_file" readOnly:"true" doc:"The config file sets these, so they cannot be changed here."`
}

// CacheSettings returns the response cache's settings.
func (s *Service) CacheSettings(who Principal) (CacheSettings, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return CacheSettings{}, err
	}
	return s.cacheSettings(), nil
}

func (s *Service) cacheSettings() CacheSettings {
	settings, declared := s.cache.Settings()
	return CacheSettings{settings.Enabled, int((settings.TTL + time.Minute - 1) / time.Minute), declared}
}

// SetCache changes the response cache's settings, which empties it.
func (s *Service) SetCache(who Principal, typed CacheSettings) (CacheSettings, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return CacheSettings{}, err
	}
	before, _ := s.cache.Settings()
	after := cache.Settings{Enabled: typed.Enabled, TTL: before.TTL}
	if typed.TTLMinutes != 0 {
		after.TTL = time.Duration(typed.TTLMinutes) * time.Minute
	}
	if err := s.cache.Set(after); err != nil {
		return typed, err
	}
	return s.cacheSettings(), s.audit(who, "cache.update", "the response cache", describeCache(before), describeCache(after))
}

// ClearCache forgets every stored answer.
func (s *Service) ClearCache(who Principal) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	s.cache.Clear()
	return s.directory.Record(access.Event{Actor: who.name, Action: "cache.clear", Target: "the response cache"})
}

func describeCache(s cache.Settings) string {
	if !s.Enabled {
		return "off"
	}
	return fmt.Sprintf("on, for %.0f minutes", s.TTL.Minutes())
}
