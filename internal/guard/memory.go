package guard

import (
	"hash/maphash"
	"maps"
	"slices"

	"github.com/maypok86/otter/v2"
)

// KnowSecretsOf has the screen recognize the secrets that were put back into a client's answers.
// A screen knows its own client's from the start. It needs another's to send that client's request again.
func (s *Screen) KnowSecretsOf(clientName string) {
	for _, restored := range s.guard.client(clientName).restored.Values() {
		if s.rules.covers(restored.kind) {
			s.add(restored)
		}
	}
}

// Continue makes the request a turn of a conversation, and so lets its answer have the earlier turns' secrets put back.
// An agent may clear the result that had a secret, and keep the reasoning that has its placeholder.
// conversation must differ for any two people who may not see each other's secrets.
func (s *Screen) Continue(conversation string) {
	s.conversation = maphash.String(s.guard.seed, "sent\x00"+s.name+"\x00"+conversation)
	earlier, _ := s.guard.scanned().GetIfPresent(s.conversation)
	for _, found := range earlier {
		s.sent[s.placeholder(found.value)] = found
	}
}

// HasSent reports whether the request or its conversation has had a placeholder.
func (s *Screen) HasSent() bool { return len(s.sent) > 0 }

// rememberSent adds the secrets that have been sent as placeholders to those of the conversation, whose other requests may be doing the same.
func (s *Screen) rememberSent() {
	if s.conversation == 0 {
		return
	}
	s.guard.scanned().Compute(s.conversation, func(earlier []secret, _ bool) ([]secret, otter.ComputeOp) {
		all := map[secret]bool{}
		for _, found := range slices.AppendSeq(slices.Clone(earlier), maps.Values(s.sent)) {
			all[found] = true
		}
		if len(all) == len(earlier) || len(all) > maxSecrets {
			return nil, otter.CancelOp
		}
		return slices.Collect(maps.Keys(all)), otter.WriteOp
	})
}
