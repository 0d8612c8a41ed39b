package admin_test

import (
	"testing"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
	"launchpad/quota"
)

// A limit that cannot be stored stands in for a crash between the two writes.
func TestAClientIsNeverMadeWithoutItsLimits(t *testing.T) {
	b := newBox(t)
	limit := must(dailyLimit("5").Parse())
	setDefault := func(raise *quota.Raise) {
		limit.Raise = raise
		err := settingtest.Apply(b.DB, func(change *setting.Change) error {
			return b.Enforcer.SetPolicy(change, setting.Any, quota.Policy{Limits: []quota.Limit{limit}}, time.Now())
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	create := func() (created, imported error) {
		_, created = b.service.CreateClient(b.root, "made", access.ClientSettings{})
		_, imported = b.service.ImportClients(b.root, []byte("name\nimported\n"), admin.ImportOptions{}, "https://box")
		return created, imported
	}

	raise := &quota.Raise{Until: time.Now()}
	setDefault(raise)
	raise.Until = time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC) // JSON has no such year
	if created, imported := create(); created == nil || imported == nil {
		t.Errorf("got %v and %v, want two errors", created, imported)
	}
	if had := must(b.Directory.HasHadClients()); had || len(b.Enforcer.Owners()) > 0 {
		t.Fatalf("a client or a limit was left behind: %v", b.Enforcer.Owners())
	}

	raise.Until = time.Now()
	setDefault(nil)
	if created, imported := create(); created != nil || imported != nil {
		t.Fatal(created, imported)
	}
	for _, name := range []string{"made", "imported"} {
		if limits := b.Enforcer.Limits(quota.Owner{Scope: quota.Client, Name: name}); len(limits) != 1 {
			t.Errorf("%s has the limits %v", name, limits)
		}
	}
}
