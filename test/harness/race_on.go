//go:build race

package harness

// raceEnabled is true if the test binary has the race detector.
const raceEnabled = true
