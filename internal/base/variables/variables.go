// Package variables deals with references to environment variables, written ${NAME}, in settings.
package variables

import (
	"cmp"
	"os"
	"regexp"

	"launchpad/internal/base/problem"
)

var (
	reference = regexp.MustCompile(`\$\{([^}]*)\}`)
	plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// Expand replaces each reference in a field's text by the variable's value. It refuses one that is unset or empty.
func Expand(field, text string) (expanded string, err error) {
	expanded = reference.ReplaceAllStringFunc(text, func(found string) string {
		name := reference.FindStringSubmatch(found)[1]
		value := os.Getenv(name)
		if !plainName.MatchString(name) {
			err = cmp.Or(err, problem.Invalid(field, "can name a variable only as ${NAME}, with no default or other shell syntax"))
		} else if value == "" {
			err = cmp.Or(err, problem.Invalid(field, "names ${%s}, which is not set in the daemon's environment", name))
		}
		return value
	})
	return expanded, err
}

// Refuse refuses a text that has a reference, for a field in which none is expanded.
func Refuse(field, text string) error {
	if reference.MatchString(text) {
		return problem.Invalid(field, "must be the value itself: ${NAME} is filled in only for the models of the config file")
	}
	return nil
}
