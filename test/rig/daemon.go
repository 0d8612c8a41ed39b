package rig

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"launchpad/test/harness"
)

// ReplayStraight replays a load against a simulated engine with no gateway.
func ReplayStraight(t testing.TB, load Load, speed float64) Report {
	return MustReplay(t, load, Target{URL: Serve(t, load.Hardware, speed), Speed: speed})
}

// ReplayThroughDaemon replays a load through the real binary, in front of so many simulated engines.
func ReplayThroughDaemon(t testing.TB, load Load, speed float64, replicas int) Report {
	var urls []string
	for range replicas {
		urls = append(urls, Serve(t, load.Hardware, speed))
	}
	maxWait := time.Duration(float64(load.MaxWait) / speed)
	config := fmt.Sprintf("max_wait: %s\nmodels: [{name: coder, engine: attached, url: %q, replica_urls: [%s]}]", maxWait, urls[0], strings.Join(urls[1:], ", "))
	daemon := harness.StartWithoutRaceDetector(t, config)
	return MustReplay(t, load, Target{URL: daemon.URL, Keys: NewKeys(daemon, load.Developers), Speed: speed})
}

// NewKeys makes a client for each developer, and returns their keys.
func NewKeys(daemon *harness.Daemon, developers int) (keys []string) {
	for developer := range developers {
		keys = append(keys, daemon.Client(fmt.Sprint("developer-", developer)))
	}
	return keys
}

// MustReplay is Replay for a test.
func MustReplay(t testing.TB, load Load, target Target) Report {
	report, err := Replay(t.Context(), load, target)
	if err != nil {
		t.Fatal(err)
	}
	return report
}
