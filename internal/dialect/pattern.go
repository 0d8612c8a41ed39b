package dialect

import (
	"regexp"
	"regexp/syntax"
	"slices"
)

// maxPattern is the longest pattern that a compiler is sent, in bytes.
const maxPattern = 512

var (
	// unsupported finds look-arounds, boundaries, Unicode classes, long repeats,
	// and repeats that Go would read as plain text, such as {05,1} and {,5}.
	unsupported = regexp.MustCompile(`\(\?[^:]|\\[bBpP]|\{\d*,?\d{3,}|\{(\d+,)?0\d|\{,`)
	// plain matches a pattern that is anchored, and made of literals, plain classes, groups and greedy repeats.
	plain = regexp.MustCompile(`^\^(?:\(|\||(?:[\w @:/,=#%~<>!&';).-]|\\[.+*?()|\[\]{}]|\[\^?[\w @:/,=#%~<>!&';|().+*?$-]+\])(?:[*+?]|\{\d+(?:,\d*)?\})?)*\$$`)
)

// checkPattern returns the compilers that would fail on a pattern, and the
// number of rules that its repeats are unrolled into.
func checkPattern(pattern []byte) (fails compilers, repeats int64) {
	if len(pattern) > maxPattern || unsupported.Match(pattern) {
		return both, 0
	}
	tree, err := syntax.Parse(string(pattern), syntax.Perl)
	if err != nil || anyNode(tree, loopsOnNothing) {
		return both, 0
	}
	if !plain.Match(pattern) || emptyGroupLoop.Match(pattern) {
		fails = llamacpp
	}
	return fails, unrolled(tree)
}

// emptyGroupLoop finds a repeated group with an empty alternative, such as (a|)+.
var emptyGroupLoop = regexp.MustCompile(`[(|]\)[*+{]`)

func anyNode(tree *syntax.Regexp, test func(*syntax.Regexp) bool) bool {
	return test(tree) || slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return anyNode(sub, test) })
}

// loopsOnNothing reports whether node repeats something that can be empty, which makes a left-recursive rule.
func loopsOnNothing(node *syntax.Regexp) bool {
	repeats := node.Op == syntax.OpStar || node.Op == syntax.OpPlus || node.Op == syntax.OpRepeat
	return repeats && canBeEmpty(node.Sub[0])
}

func canBeEmpty(node *syntax.Regexp) bool {
	switch node.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return false
	case syntax.OpCapture, syntax.OpPlus:
		return canBeEmpty(node.Sub[0])
	case syntax.OpRepeat:
		return node.Min == 0 || canBeEmpty(node.Sub[0])
	case syntax.OpAlternate:
		return slices.ContainsFunc(node.Sub, canBeEmpty)
	case syntax.OpConcat:
		return !slices.ContainsFunc(node.Sub, func(sub *syntax.Regexp) bool { return !canBeEmpty(sub) })
	default:
		return true
	}
}

// unrolled counts a pattern's pieces, with each counted repeat written out.
func unrolled(node *syntax.Regexp) int64 {
	var pieces int64
	for _, sub := range node.Sub {
		pieces += unrolled(sub)
	}
	if node.Op == syntax.OpRepeat {
		pieces *= int64(max(node.Min, node.Max))
	}
	return max(pieces, 1)
}

// matchesQuote reports whether a pattern can match a quotation mark. llama.cpp
// then cannot tell where the string ends, and follows both readings.
func matchesQuote(pattern string) bool {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	return err != nil || anyNode(tree, func(node *syntax.Regexp) bool {
		if node.Op != syntax.OpCharClass {
			return node.Op == syntax.OpAnyChar || node.Op == syntax.OpAnyCharNotNL
		}
		for bounds := range slices.Chunk(node.Rune, 2) {
			if bounds[0] <= '"' && '"' <= bounds[1] {
				return true
			}
		}
		return false
	})
}
