// Package guard keeps secrets on the box. A Screen reads a request's JSON just as a
// provider would get it, replaces each secret by a placeholder, and puts the secrets
// back into the answer. The gateway decides whether the request goes at all.
package guard

import (
	"encoding/json"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/semaphore"

	"launchpad/internal/access"
	"launchpad/internal/guard/detect"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

const (
	// scannedBytes bounds the memory in which the results of scans are kept.
	scannedBytes = 16 << 20
	// restoredPerClient is how many of the secrets that were put back into a client's answers are remembered.
	restoredPerClient = 256
)

// Guard holds the policies, and what has been scanned. It stores nothing of any request.
type Guard struct {
	db       *store.DB
	key      []byte
	policies *setting.Group[Policy]
	seed     maphash.Seed

	// scanned holds the secrets of each message and tool that has been seen, by its hash.
	// It also holds those that each conversation has sent as placeholders.
	scanned func() *otter.Cache[uint64, []secret]
	rules   sync.Map // rules holds the latest *rules of each team.
	clients sync.Map // clients holds a *client for each name.
}

var policySetting = setting.Definition[Policy]{Table: "guard", Default: Policy{Patterns: []Pattern{}, Ignore: []string{}}}

// Open returns a guard with the stored policies. Placeholders are derived from key, which must last.
func Open(db *store.DB, key []byte) (*Guard, error) {
	policies, err := setting.OpenGroup(db, policySetting)
	if err != nil {
		return nil, fmt.Errorf("open the guard's policies: %w", err)
	}
	return &Guard{db: db, key: key, policies: policies, seed: maphash.MakeSeed(), scanned: sync.OnceValue(newScanCache)}, nil
}

func newScanCache() *otter.Cache[uint64, []secret] {
	const entryBytes = 128
	return otter.Must(&otter.Options[uint64, []secret]{
		MaximumWeight: scannedBytes,
		Weigher: func(_ uint64, secrets []secret) uint32 {
			size := entryBytes
			for _, s := range secrets {
				size += entryBytes + len(s.value)
			}
			return uint32(size)
		},
	})
}

// policyKey is where a team's policy is stored, or for "" the appliance's.
func policyKey(team string) string {
	if team == "" {
		return "appliance"
	}
	return "team/" + access.Fold(team)
}

// Policy returns what a team adds, or for "" the appliance's policy.
func (g *Guard) Policy(team string) setting.Current[Policy] { return g.policies.Get(policyKey(team)) }

// SetPolicy replaces what Policy returns. It returns the policy as it will be stored.
func (g *Guard) SetPolicy(change *setting.Change, seen setting.Revision, team string, typed Policy) (Policy, error) {
	policy, err := typed.clean(team != "")
	if err != nil {
		return policy, err
	}
	return policy, g.policies.Set(change, seen, policyKey(team), policy)
}

// ForgetTeam removes the policy of a team that is being deleted.
func (g *Guard) ForgetTeam(change *setting.Change, team string) error {
	return g.policies.Delete(change, setting.Any, policyKey(team))
}

// rules is the policy that applies to a team, ready to run.
type rules struct {
	Policy
	// source is the policy as JSON.
	source    string
	detectors []detect.Detector
}

func (g *Guard) rulesFor(team string) *rules {
	policy := g.Policy("").Value
	if team != "" {
		policy = policy.with(g.Policy(team).Value)
	}
	source, _ := json.Marshal(policy) // A policy is plain data.
	if known, ok := g.rules.Load(team); ok && known.(*rules).source == string(source) {
		return known.(*rules)
	}
	r := &rules{Policy: policy, source: string(source)}
	if !policy.AllowCredentials {
		r.detectors = append(r.detectors, detect.Credentials)
	}
	if policy.Cards {
		r.detectors = append(r.detectors, detect.Cards)
	}
	if policy.NationalIDs {
		r.detectors = append(r.detectors, detect.NationalIDs)
	}
	for _, pattern := range policy.Patterns {
		find, _ := pattern.detector() // It was checked before it was stored.
		r.detectors = append(r.detectors, find)
	}
	g.rules.Store(team, r)
	return r
}

// find returns the secrets in a text. A match of an ignored kind also clears a vaguer rule's match of the same text.
func (r *rules) find(text []byte) (matches []detect.Match) {
	var all []detect.Match
	for _, find := range r.detectors {
		all = find(all, text)
	}
	seen := map[[2]int]bool{}
	for _, m := range all {
		isPlaceholder := strings.Contains(string(text[m.Start:m.End]), placeholderPrefix)
		if !seen[[2]int{m.Start, m.End}] && !isPlaceholder && !slices.Contains(r.Ignore, m.Kind) {
			matches = append(matches, m)
		}
		seen[[2]int{m.Start, m.End}] = true
	}
	return matches
}

// covers reports whether secrets of a kind are looked for.
func (r *rules) covers(kind string) bool {
	switch {
	case slices.Contains(r.Ignore, kind):
		return false
	case slices.ContainsFunc(r.Patterns, func(p Pattern) bool { return p.Name == kind }):
		return true
	case kind == detect.CardNumber:
		return r.Cards
	case detect.IsNationalID(kind):
		return r.NationalIDs
	}
	return !r.AllowCredentials && slices.Contains(detect.Kinds(), kind)
}

// client is what the guard remembers of one client.
type client struct {
	// scanning lets one of its requests at a time use a processor for text that is new.
	scanning *semaphore.Weighted
	// restored holds the secrets that were put back into its answers, by value. They may
	// return without the words by which they were recognized, in a summary for one.
	restored *lru.Cache[string, secret]
	audit    auditLimit
}

func (g *Guard) client(name string) *client {
	found, ok := g.clients.Load(name)
	if !ok {
		restored, _ := lru.New[string, secret](restoredPerClient) // It fails only on a size below 1.
		found, _ = g.clients.LoadOrStore(name, &client{semaphore.NewWeighted(1), restored, newAuditLimit()})
	}
	return found.(*client)
}
