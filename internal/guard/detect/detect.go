// Package detect finds secrets in plain text: credentials, card numbers, national ids and an administrator's own patterns.
//
// Regular expressions are too slow to run over a whole prompt. So each detector
// first finds the few places that could hold a secret, and looks closely only there.
package detect

import (
	"math"
	"slices"
	"sync"
)

// The kinds that are not the ids of gitleaks' rules.
const (
	PrivateKey    = "private-key"
	Password      = "password"
	URLPassword   = "url-password"
	NamedSecret   = "named-secret"
	Authorization = "authorization-header"
	LaunchpadKey  = "launchpad-key"
	CardNumber    = "card-number"
)

// A Match is a secret's kind, and its offsets in a text. Matches may overlap.
type Match struct {
	Kind       string
	Start, End int
}

// A Detector appends the secrets of some kinds that are in a text.
type Detector func(found []Match, text []byte) []Match

// Credentials finds keys, tokens and passwords. Where several rules find one, the most specific comes first.
func Credentials(found []Match, text []byte) []Match {
	found = privateKeys(found, text)
	found = tokens(found, text)
	return labelledSecrets(found, text)
}

// Kinds lists what the built-in detectors can find, in alphabetical order.
func Kinds() []string { return allKinds() }

var allKinds = sync.OnceValue(func() []string {
	kinds := []string{PrivateKey, CardNumber}
	for _, r := range gitleaks().rules {
		kinds = append(kinds, r.ID)
	}
	for _, l := range labels() {
		kinds = append(kinds, l.kind)
	}
	for _, id := range idForms() {
		kinds = append(kinds, id.kind)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
})

// IsNationalID reports whether NationalIDs finds a kind.
func IsNationalID(kind string) bool {
	return slices.ContainsFunc(idForms(), func(f numberForm) bool { return f.kind == kind })
}

// entropy is Shannon's, in bits for each byte.
func entropy(text []byte) (bits float64) {
	var counts [256]int
	for _, b := range text {
		counts[b]++
	}
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
