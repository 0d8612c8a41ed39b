package spec

import (
	"slices"
	"strings"
)

// The placeholders that are filled in in Command, Args, Env and Stop at each start.
const (
	PortPlaceholder   = "{port}"
	SocketPlaceholder = "{socket}"
	KeyPlaceholder    = "{api_key}"
	IDPlaceholder     = "{id}"
	GPUsPlaceholder   = "{gpus}"
)

// Mentions reports whether a placeholder appears in Command, Args or Env.
func (s Spec) Mentions(placeholder string) bool {
	return slices.ContainsFunc(slices.Concat(s.Command, s.Args, s.Env), func(word string) bool {
		return strings.Contains(word, placeholder)
	})
}

// HasFixedIdentity reports whether every start has the same address or container
// name, so that two engines cannot run at once.
func (s Spec) HasFixedIdentity() bool {
	return s.URL != "" || len(s.Stop) > 0 && !s.Mentions(IDPlaceholder)
}

// ReplaceEach returns a copy of words with r applied to each.
func ReplaceEach(words []string, r *strings.Replacer) []string {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = r.Replace(word)
	}
	return words
}
