package e2e

import (
	"net/http"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestAModelIsNotReplacedChosenOrRemovedFromAStaleRevision(t *testing.T) {
	t.Parallel()
	d := harness.New(t, "models: []")
	d.Launch()
	ifMatch := func(method, path, revision string, body any) harness.Response {
		return d.Do(method, "/api/v1"+path, harness.AdminToken, body, "If-Match", revision)
	}
	revision := func() string {
		harness.Eventually(t, "it is deployed", func() bool {
			return d.Admin(http.MethodGet, "/models/other", nil).Get("deployment.stage").Str == "done"
		})
		return ifMatch(http.MethodGet, "/models/other", "", nil).Header.Get("ETag")
	}
	spec := map[string]string{"name": "other", "url": enginetest.New(t, enginetest.Options{}).URL}
	want(t, ifMatch(http.MethodPost, "/models", "unset", spec), http.StatusAccepted)
	first := revision()
	want(t, ifMatch(http.MethodPost, "/models", "unset", spec), http.StatusPreconditionFailed)
	want(t, ifMatch(http.MethodPost, "/models", first, spec), http.StatusAccepted)
	want(t, ifMatch(http.MethodDelete, "/models/other", first, nil), http.StatusPreconditionFailed)

	noDefault := d.Admin(http.MethodGet, "/models", nil).Get("default_model_revision").Str
	want(t, ifMatch(http.MethodPut, "/default-model", noDefault, `{"model":"other"}`), http.StatusNoContent)
	want(t, ifMatch(http.MethodPut, "/default-model", noDefault, `{"model":"other"}`), http.StatusPreconditionFailed)
	want(t, ifMatch(http.MethodDelete, "/models/other", revision(), nil), http.StatusNoContent)
}
