package health

import (
	"context"
	"fmt"

	"launchpad/internal/base/pages"
)

// checkRoutePrices warns of a missing price before a request meets it. A refused
// request costs nothing, so checkPrices would never learn of that one.
func checkRoutePrices(_ context.Context, box Box) []result {
	if box.Daemon == nil {
		return nil
	}
	var results []result
	for _, destination := range box.Daemon.Unpriced {
		results = append(results, result{
			grade: Warn, severity: Warning, page: pages.Pricing,
			subject: destination.Model,
			text:    fmt.Sprintf("has no price, and %s leads to it, so any cost limit refuses those requests", destination.Via),
			fix:     "set its price in the console, under Settings > Pricing, or import newer list prices",
		})
	}
	return results
}
