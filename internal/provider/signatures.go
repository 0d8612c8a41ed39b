package provider

import (
	"hash/maphash"

	"github.com/maypok86/otter/v2"

	"launchpad/internal/dialect/span"
)

// signaturesKept bounds the cache. Each signature takes two entries.
const signaturesKept = 2 * 100_000

var signatureSeed = maphash.MakeSeed()

// issuance records that a provider gave a signature. With no provider, it records that one of them did.
type issuance struct {
	hash     uint64
	provider string
}

// signatures remembers who gave the signatures that pass through to clients
// untouched, and so cannot carry their issuer's name.
type signatures struct {
	issued *otter.Cache[issuance, struct{}]
}

func newSignatures() signatures {
	return signatures{otter.Must(&otter.Options[issuance, struct{}]{MaximumSize: signaturesKept})}
}

// Issued records that provider gave a signature.
func (s signatures) Issued(provider string, signature span.Text) {
	hash := maphash.Bytes(signatureSeed, signature.Decoded())
	s.issued.Set(issuance{hash, provider}, struct{}{})
	s.issued.Set(issuance{hash: hash}, struct{}{})
}

// Foreign reports whether a signature is known to have come from another provider.
func (s signatures) Foreign(provider string, signature span.Text) bool {
	hash := maphash.Bytes(signatureSeed, signature.Decoded())
	_, own := s.issued.GetIfPresent(issuance{hash, provider})
	_, known := s.issued.GetIfPresent(issuance{hash: hash})
	return known && !own
}
