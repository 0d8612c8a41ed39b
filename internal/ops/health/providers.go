package health

import (
	"context"
	"fmt"

	"launchpad/internal/base/pages"
)

// checkProviders calls no provider. It only finds those whose key the daemon cannot read.
func checkProviders(_ context.Context, box Box) []result {
	if box.Daemon == nil {
		return nil
	}
	var results []result
	for _, p := range box.Daemon.Providers {
		found := result{grade: OK, subject: p.Name, text: "is set up"}
		if p.Problem != "" {
			found = result{
				grade: Warn, severity: Critical, page: pages.Providers,
				subject: p.Name, text: "cannot be used: " + p.Problem,
				fix: fmt.Sprintf(`give its key again with "launchpad provider key %s"`, p.Name),
			}
		}
		results = append(results, found)
	}
	return results
}
