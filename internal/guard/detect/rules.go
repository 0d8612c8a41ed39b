package detect

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	ahocorasick "github.com/BobuSumisu/aho-corasick"
	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"
)

// ruleSet is gitleaks' default rules, with an index of their keywords.
type ruleSet struct {
	rules     []*rule
	allowlist allowlist
	keywords  *ahocorasick.Trie
	// rulesOf holds, for each of the trie's patterns, the indexes of the rules that have that keyword.
	rulesOf [][]int
}

// rule is one of gitleaks' rules. Its exported fields are those of gitleaks.toml.
type rule struct {
	ID, Regex, Path string
	SecretGroup     int
	Entropy         float64
	Keywords        []string
	Allowlists      []allowlist

	compiled func() *regexp.Regexp
}

// allowlist says which matches are no secrets.
type allowlist struct {
	RegexTarget        string
	Regexes, StopWords []string

	compiled []func() *regexp.Regexp
}

const genericRule = "generic-api-key"

// vagueRules also match names in code: "key = torch.bfloat16", or "s.ReadUint16LengthPrefixed".
var vagueRules = []string{genericRule, "vault-service-token"}

// replacedRules span several words. privateKeys and labelledSecrets find the same and more.
var replacedRules = []string{"private-key", "curl-auth-header", "curl-auth-user"}

// namePrefix opens many rules. It only lengthens the match, and makes matching several times slower.
const namePrefix = `[\w.-]{0,50}?`

// gitleaks reads the rules on first use. Each is compiled when one of its keywords is first met.
var gitleaks = sync.OnceValue(func() *ruleSet {
	var file struct {
		Allowlist allowlist
		Rules     []*rule
	}
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &file); err != nil {
		panic(err) // The file is built in, and the tests read it.
	}
	set := &ruleSet{allowlist: file.Allowlist}
	set.allowlist.prepare()
	var generic *rule
	for _, r := range file.Rules {
		r.compiled = compileLater(strings.ReplaceAll(r.Regex, namePrefix, ""))
		for i := range r.Allowlists {
			r.Allowlists[i].prepare()
		}
		switch {
		case r.ID == genericRule:
			generic = r
		case r.Path == "" && !slices.Contains(replacedRules, r.ID): // A prompt has no file name to match a Path.
			set.rules = append(set.rules, r)
		}
	}
	set.rules = append(set.rules, generic)
	set.indexKeywords()
	return set
})

func compileLater(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func (s *ruleSet) indexKeywords() {
	var keywords []string
	for i, r := range s.rules {
		for _, keyword := range r.Keywords {
			if !slices.Contains(keywords, keyword) {
				keywords = append(keywords, keyword)
				s.rulesOf = append(s.rulesOf, nil)
			}
			at := slices.Index(keywords, keyword)
			s.rulesOf[at] = append(s.rulesOf[at], i)
		}
	}
	s.keywords = ahocorasick.NewTrieBuilder().AddStrings(keywords).Build()
}

func (a *allowlist) prepare() {
	for _, expression := range a.Regexes {
		a.compiled = append(a.compiled, compileLater(expression))
	}
}

// allows reports whether a secret is none. match is the secret with the name that it is assigned to.
func (a *allowlist) allows(secret, match []byte) bool {
	target := secret
	if a.RegexTarget != "" {
		target = match
	}
	if slices.ContainsFunc(a.compiled, func(compiled func() *regexp.Regexp) bool { return compiled().Match(target) }) {
		return true
	}
	lowered := appendLower(nil, secret)
	return containsAny(lowered, a.StopWords)
}

// secretIn returns the offsets of the secret within a match: its first group that is not empty, or else all of it.
func (r *rule) secretIn(match []int) (start, end int) {
	for group := max(1, r.SecretGroup); 2*group < len(match); group++ {
		if match[2*group] < match[2*group+1] {
			return match[2*group], match[2*group+1]
		}
	}
	return match[0], match[1]
}
