package health

import (
	"launchpad/engine"
	"launchpad/internal/base/pages"
)

// checkNotices reports what is amiss with a model's engines although they serve.
func checkNotices(model engine.Status) []result {
	var results []result
	for _, notice := range model.Notices() {
		if notice.Fix != "" {
			results = append(results, result{
				grade: Warn, severity: Warning, page: pages.Model(model.Name),
				subject: model.Name, text: "serves with a fault. " + notice.Text, fix: notice.Fix,
			})
		}
	}
	return results
}
