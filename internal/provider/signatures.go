package provider

import (
	"hash/maphash"

	"github.com/maypok86/otter/v2"

	"launchpad/internal/dialect/span"
)

// signaturesKept is two entries for each of so many signatures.
const signaturesKept = 2 * 100_000

var signatureSeed = maphash.MakeSeed()

// issue says that a provider gave a signature, or with no provider that some one did.
type issue struct {
	hash     uint64
	provider string
}

// signatures remembers who gave the signatures that pass through to clients
// untouched, and so cannot carry their issuer's name.
type signatures struct{ issues *otter.Cache[issue, struct{}] }

func newSignatures() signatures {
	return signatures{otter.Must(&otter.Options[issue, struct{}]{MaximumSize: signaturesKept})}
}

func (s signatures) Issued(provider string, signature span.Text) {
	hash := maphash.Bytes(signatureSeed, signature.Decoded())
	s.issues.Set(issue{hash, provider}, struct{}{})
	s.issues.Set(issue{hash: hash}, struct{}{})
}

func (s signatures) Foreign(provider string, signature span.Text) bool {
	hash := maphash.Bytes(signatureSeed, signature.Decoded())
	_, own := s.issues.GetIfPresent(issue{hash, provider})
	_, known := s.issues.GetIfPresent(issue{hash: hash})
	return known && !own
}
