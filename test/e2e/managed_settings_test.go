package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestAKeyHolderGetsManagedSettingsAndTheirOwnUsage(t *testing.T) {
	t.Parallel()
	d := harness.Start(t, harness.Attached(enginetest.New(t, enginetest.Options{ContextTokens: 131072}).URL))
	key := d.Client("dev")
	if got := d.Do(http.MethodGet, "/managed/settings", "", nil).Status; got != http.StatusUnauthorized {
		t.Errorf("with no key, got %d", got)
	}
	answer := d.Do(http.MethodGet, "/managed/settings", key, nil)
	settings := answer.Get("settings")
	if settings.Get("env.CLAUDE_CODE_MAX_CONTEXT_TOKENS").String() != "131072" || strings.Contains(answer.Body, "ANTHROPIC_AUTH_TOKEN") || strings.Contains(answer.Body, "BASE_URL") {
		t.Errorf("the settings are %s", answer.Body)
	}
	etag := fmt.Sprintf(`"sha256:%x"`, sha256.Sum256([]byte(settings.Raw)))
	if got := d.Do(http.MethodGet, "/managed/settings", key, nil, "If-None-Match", etag).Status; got != http.StatusNotModified {
		t.Errorf("with its own checksum, got %d", got)
	}

	d.Limit("dev", "month", "50")
	usage := exec.Command(harness.Binary(t), "usage", "--url", d.URL)
	usage.Env = []string{"HOME=" + t.TempDir(), "LAUNCHPAD_KEY=" + key}
	if out, err := usage.CombinedOutput(); err != nil || !strings.Contains(string(out), "Usage of dev") || !strings.Contains(string(out), "$50.00") {
		t.Errorf("launchpad usage got %v: %s", err, out)
	}
}
