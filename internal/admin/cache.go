package admin

import (
	"fmt"
	"math"
	"time"

	"launchpad/internal/gateway/cache"
	"launchpad/internal/store/setting"
)

// CacheSettings are the response cache's.
type CacheSettings struct {
	Enabled    bool `json:"enabled"`
	TTLMinutes int  `json:"ttl_minutes" required:"false" minimum:"0" maximum:"43200" doc:"How long an answer is kept. Left out, it stays as it is."`
	FromFile   bool `json:"from_file" readOnly:"true" doc:"The config file sets these, so they cannot be changed here."`
}

// CacheSettings returns the response cache's settings.
func (s *Service) CacheSettings(who Principal) (setting.Current[CacheSettings], error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return setting.Current[CacheSettings]{}, err
	}
	return s.cacheSettings(), nil
}

func (s *Service) cacheSettings() setting.Current[CacheSettings] {
	current := s.cache.Setting()
	return setting.Convert(current, func(settings cache.Settings) CacheSettings {
		return CacheSettings{Enabled: settings.Enabled, TTLMinutes: int(math.Ceil(settings.TTL.Minutes())), FromFile: current.Owner == setting.File}
	})
}

// SetCache changes the response cache's settings, which empties it.
func (s *Service) SetCache(who Principal, seen setting.Revision, typed CacheSettings) (setting.Current[CacheSettings], error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return setting.Current[CacheSettings]{}, err
	}
	err := s.apply(who, func(change *setting.Change) error {
		before := s.cache.Setting().Value
		after := cache.Settings{Enabled: typed.Enabled, TTL: before.TTL}
		if typed.TTLMinutes != 0 {
			after.TTL = time.Duration(typed.TTLMinutes) * time.Minute
		}
		change.Log("cache.update", "the response cache", fromTo(describeCache(before), describeCache(after)))
		return s.cache.Set(change, seen, after)
	})
	return s.cacheSettings(), err
}

// ClearCache forgets every stored answer.
func (s *Service) ClearCache(who Principal) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	s.cache.Clear()
	return s.logAction(who, "cache.clear", "the response cache", "")
}

func describeCache(s cache.Settings) string {
	if !s.Enabled {
		return "off"
	}
	return fmt.Sprintf("on, for %.0f minutes", s.TTL.Minutes())
}
