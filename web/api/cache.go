package api

import (
	"net/http"

	"launchpad/internal/admin"
	"launchpad/internal/store/setting"
)

func (a *api) responseCache() {
	revised(a, operation{"GET /response-cache", "get-response-cache-settings", http.StatusOK, admin.View, "Get the response cache's settings"},
		func(c call, _ *none) (setting.Current[admin.CacheSettings], error) {
			return a.service.CacheSettings(c.who)
		})
	revised(a, operation{"PUT /response-cache", "change-response-cache-settings", http.StatusOK, admin.Change, "Change the response cache's settings"},
		func(c call, in *body[admin.CacheSettings]) (setting.Current[admin.CacheSettings], error) {
			return a.service.SetCache(c.who, c.ifMatch, in.Body)
		})
	command(a, operation{"DELETE /response-cache/answers", "empty-response-cache", http.StatusNoContent, admin.Change, "Empty the response cache"},
		func(c call, _ *none) error {
			return a.service.ClearCache(c.who)
		})
}
