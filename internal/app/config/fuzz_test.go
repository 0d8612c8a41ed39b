package config

import (
	"os"
	"testing"
)

func FuzzAConfigIsWholeOrRefused(f *testing.F) {
	example, _ := os.ReadFile("../../../configs/launchpad.yaml")
	f.Add(string(example))
	f.Add(oneModel + "response_cache: {enabled: yes, ttl: 1m}\ntls: &a {}\nbackups: {<<: *a}")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := loadText(t, text); err == nil && (c.Zone == nil || c.StateDir == "" || c.HostedRates.CacheRead == nil) {
			t.Errorf("got %+v", c)
		}
	})
}
