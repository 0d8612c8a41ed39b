package admin

import (
	"cmp"
	"slices"
	"strings"
)

// fromTo is the detail of an audit event that says what something was and is.
func fromTo(before, after string) string {
	return cmp.Or(before, "none") + " → " + cmp.Or(after, "none")
}

// difference is fromTo for two lists of facts. It leaves out those that both have.
func difference(before, after []string, separator string) string {
	return fromTo(strings.Join(without(before, after), separator), strings.Join(without(after, before), separator))
}

func without(all, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(unwanted, s) })
}
