package access

import (
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"launchpad/internal/base/problem"
)

// secretHeaders cannot name an end user, since their values would be written to the ledger.
var secretHeaders = []string{"authorization", "proxy-authorization", "x-api-key", "api-key", "x-goog-api-key", "cookie"}

// cleanEndUserHeader checks the name of a header, which may be blank, or have been copied with its colon.
func cleanEndUserHeader(name *string) error {
	const field = "end_user_header"
	*name = strings.TrimSuffix(strings.TrimSpace(*name), ":")
	switch {
	case *name == "":
	case len(*name) > MaxName || !httpguts.ValidHeaderFieldName(*name):
		return problem.Invalid(field, "must be the name of a header, such as X-OpenWebUI-User-Email")
	case slices.Contains(secretHeaders, strings.ToLower(*name)):
		return problem.Invalid(field, "%s holds a secret, and cannot name a user", *name)
	}
	return nil
}
