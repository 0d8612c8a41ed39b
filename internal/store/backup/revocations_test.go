package backup

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/access/accesstest"
	"launchpad/internal/provider"
	"launchpad/internal/store"
	"launchpad/internal/store/audit"
	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
)

const oldPassword, newPassword = "the first password", "the second password"

// A box is a state directory whose store is open, except during a restore.
type box struct {
	*access.Directory
	t        *testing.T
	dir      string
	db       *store.DB
	restores int
}

func newBox(t *testing.T) *box {
	b := &box{t: t, dir: t.TempDir()}
	b.start()
	t.Cleanup(b.stop)
	return b
}

func (b *box) start() {
	b.db = must(store.Open(b.dir))
	b.db.NoSync = true
	b.Directory = must(access.Open(b.db))
}

func (b *box) edit() accesstest.Editor { return accesstest.Editor{DB: b.db, Directory: b.Directory} }

func stopEgressFor(b *box, providers *provider.Registry) error {
	return settingtest.Apply(b.db, func(change *setting.Change) error { return providers.SetStopped(change, setting.Any, true) })
}

func (b *box) stop() { check(errors.Join(b.Close(), b.db.Close())) }

func (b *box) restore(data []byte) Restored {
	b.stop()
	defer b.start()
	b.restores++
	return must(Restore(b.dir, time.Unix(int64(b.restores), 0), fileOf(b.t, data)))[0]
}

func (b *box) newKey(client string, settings access.ClientSettings) (id, secret string) {
	must(b.edit().CreateClient(client, settings))
	key, secret, err := b.CreateKey("ann", client, access.KeySettings{})
	check(err)
	return key.ID, secret
}

func (b *box) newToken(name string) (id, secret string) {
	token, secret, err := b.CreateToken("ann", name, access.RoleAdmin)
	check(err)
	return token.ID, secret
}

func (b *box) setPassword(admin, password string) (session string) {
	return must(b.SetPassword(must(b.PasswordLink("ann", admin, time.Now())), password, time.Now()))
}

func (b *box) newAdmin(name string) (session string) {
	must(b.CreateAdmin("ann", name, access.RoleAdmin))
	return b.setPassword(name, oldPassword)
}

func (b *box) accepts(secret string) bool { return succeeds(b.Authenticate(secret, time.Now())) }

func succeeds[T any](_ T, err error) bool { return err == nil }

// Each of these grants some access. It returns a way to take that away, and a test for whether it is there.
var grants = map[string]func(b *box) (takeAway func(), works func() bool){
	"a revoked key": func(b *box) (func(), func() bool) {
		id, secret := b.newKey("ci", access.ClientSettings{})
		return func() { check(b.RevokeKey("ann", id)) }, func() bool { return b.accepts(secret) }
	},
	"a rotated key": func(b *box) (func(), func() bool) {
		id, secret := b.newKey("ci", access.ClientSettings{})
		rotate := func() {
			_, _, err := b.RotateKey("ann", id, 0)
			check(err)
		}
		return rotate, func() bool { return b.accepts(secret) }
	},
	"a used key link": func(b *box) (func(), func() bool) {
		link := must(settingtest.Make(b.db, func(change *setting.Change) ([]string, error) {
			return b.Enrol(change, []access.NewClient{{Name: "ci"}})
		}))[0]
		collect := func() {
			_, _, err := b.CollectKey(link, time.Now())
			check(err)
		}
		return collect, func() bool { return succeeds(b.LinkedKey(link, time.Now())) }
	},
	"a deleted client": func(b *box) (func(), func() bool) {
		_, secret := b.newKey("ci", access.ClientSettings{})
		return func() { check(b.edit().DeleteClient("ci")) }, func() bool { return b.accepts(secret) || succeeds(b.Client("ci")) }
	},
	"a client that was deleted and made again": func(b *box) (func(), func() bool) {
		_, secret := b.newKey("ci", access.ClientSettings{})
		remake := func() {
			check(b.edit().DeleteClient("ci"))
			b.newKey("CI", access.ClientSettings{})
		}
		return remake, func() bool { return b.accepts(secret) }
	},
	"a suspended client": func(b *box) (func(), func() bool) {
		_, secret := b.newKey("ci", access.ClientSettings{})
		suspend := func() { must(b.edit().UpdateClient("ci", 0, func(s *access.ClientSettings) { s.Suspended = true })) }
		return suspend, func() bool { return b.accepts(secret) }
	},
	"a provider": func(b *box) (func(), func() bool) {
		b.newKey("ci", access.ClientSettings{Providers: []string{"openai"}})
		deny := func() { must(b.edit().UpdateClient("ci", 0, func(s *access.ClientSettings) { s.Providers = nil })) }
		return deny, func() bool { return must(b.StandIn("ci")).MayReach("openai") }
	},
	"a model": func(b *box) (func(), func() bool) {
		b.newKey("ci", access.ClientSettings{Models: []string{"large"}})
		deny := func() {
			must(b.edit().UpdateClient("ci", 0, func(s *access.ClientSettings) { s.Models = []string{"small"} }))
		}
		return deny, func() bool { return must(b.StandIn("ci")).MayUse("large") }
	},
	"a provider in a policy": func(b *box) (func(), func() bool) {
		must(b.edit().CreateTeam("pay", access.TeamSettings{}))
		b.newKey("ci", access.ClientSettings{Team: "pay"})
		allow := func(providers ...string) {
			check(setting.Apply(b.db, "ann", func(change *setting.Change) error {
				change.Log("policy.update", `team "pay"`, "")
				return b.SetPolicy(change, setting.Any, "pay", access.Policy{Providers: providers})
			}))
		}
		allow("openai")
		return func() { allow() }, func() bool { return must(b.StandIn("ci")).MayReach("openai") }
	},
	"a lead's team": func(b *box) (func(), func() bool) {
		must(b.edit().CreateTeam("pay", access.TeamSettings{}))
		must(b.edit().CreateTeam("web", access.TeamSettings{}))
		must(b.CreateAdmin("ann", "bob", access.RoleLead, "pay", "web"))
		return func() { check(b.SetRole("ann", setting.Any, "bob", access.RoleLead, "web")) }, func() bool { return len(must(b.Admins())[0].Teams) == 2 }
	},
	"a shared cache": func(b *box) (func(), func() bool) {
		must(b.edit().CreateTeam("pay", access.TeamSettings{ShareCache: true}))
		return func() { must(b.edit().UpdateTeam("pay", access.TeamSettings{})) }, func() bool { return must(b.Team("pay")).ShareCache }
	},
	"egress": func(b *box) (func(), func() bool) {
		providers := func() *provider.Registry { return must(provider.Open(b.db, b.dir)) }
		return func() { check(stopEgressFor(b, providers())) }, func() bool { return !providers().Stopped() }
	},
	"an API token": func(b *box) (func(), func() bool) {
		id, secret := b.newToken("deploy")
		return func() { check(b.RevokeToken("ann", id)) }, func() bool { return succeeds(b.TokenFor(secret)) }
	},
	"a session": func(b *box) (func(), func() bool) {
		session := b.newAdmin("bob")
		return func() { check(b.SignOut(session)) }, func() bool { return succeeds(b.Session(session, time.Now())) }
	},
	"a password": func(b *box) (func(), func() bool) {
		b.newAdmin("bob")
		return func() { b.setPassword("bob", newPassword) }, func() bool { return succeeds(b.SignIn("bob", oldPassword, time.Now())) }
	},
	"an administrator": func(b *box) (func(), func() bool) {
		b.newAdmin("bob")
		replace := func() {
			b.newAdmin("eve")
			check(b.DeleteAdmin("ann", "bob"))
		}
		return replace, func() bool { return succeeds(b.SignIn("bob", oldPassword, time.Now())) }
	},
	"a role": func(b *box) (func(), func() bool) {
		must(b.CreateAdmin("ann", "bob", access.RoleAdmin))
		return func() { check(b.SetRole("ann", setting.Any, "bob", access.RoleViewer)) }, func() bool { return must(b.Admins())[0].Role == access.RoleAdmin }
	},
}

func TestARestoreGivesBackNoAccessThatWasTakenAway(t *testing.T) {
	for name, grant := range grants {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			takeAway, works := grant(b)
			archive := archiveOf(t, b.db)
			if report := b.restore(archive).Revocations; !works() || len(report.Carried) > 0 {
				t.Fatalf("a restore took away what nobody had: %+v", report)
			}
			takeAway()
			for round := range 2 {
				if report := b.restore(archive).Revocations; works() || len(report.Carried) == 0 || report.Unread != nil {
					t.Fatalf("restore %d: it works: %t, and the report is %+v", round, works(), report)
				}
			}
		})
	}
}

func TestAnotherBoxsStoreTakesNothingAway(t *testing.T) {
	for name, grant := range grants {
		if name == "a session" || name == "egress" { // These belong to the box that is restored to.
			continue
		}
		t.Run(name, func(t *testing.T) {
			b, other := newBox(t), newBox(t)
			takeAway, _ := grant(other)
			takeAway()
			time.Sleep(2 * time.Millisecond) // Audit logs whose events agree to the millisecond are taken for one.
			_, works := grant(b)
			archive := archiveOf(t, b.db)
			b.restore(archiveOf(t, other.db))
			if report := b.restore(archive).Revocations; !works() {
				t.Errorf("the report is %+v", report)
			}
		})
	}
}

func TestUndoingARestoreKeepsWhatWasGrantedAfterTheBackup(t *testing.T) {
	b := newBox(t)
	b.newAdmin("bob")
	b.newKey("old", access.ClientSettings{Providers: []string{"openai"}})
	oldToken, _ := b.newToken("deploy")
	archive := archiveOf(t, b.db)

	b.setPassword("bob", newPassword)
	must(b.edit().UpdateClient("old", 0, func(s *access.ClientSettings) { s.Providers = []string{"anthropic"} }))
	check(b.RevokeToken("ann", oldToken))
	_, token := b.newToken("deploy")
	_, key := b.newKey("new", access.ClientSettings{})

	replaced := b.restore(archive).Was
	if !succeeds(b.SignIn("bob", newPassword, time.Now())) || b.accepts(key) {
		t.Error("the restore should keep the new password, and know nothing of the new key")
	}
	report := b.restore(must(os.ReadFile(replaced))).Revocations
	isWhole := b.accepts(key) && succeeds(b.TokenFor(token)) && succeeds(b.SignIn("bob", newPassword, time.Now()))
	if !isWhole || !slices.Equal(must(b.Client("old")).Providers, []string{"anthropic"}) {
		t.Errorf("the report is %+v", report)
	}
}

func TestARestoreCarriesWhatADamagedStoreStillShows(t *testing.T) {
	zeroPagesWith := func(text string) func([]byte) []byte {
		return func(data []byte) []byte {
			for page := range slices.Chunk(data, os.Getpagesize()) {
				if bytes.Contains(page, []byte(text)) {
					clear(page)
				}
			}
			return data
		}
	}
	for name, test := range map[string]struct {
		damage              func([]byte) []byte
		isCarried, isUnread bool
	}{
		"another table": {zeroPagesWith("needle"), true, false},
		"the audit log": {zeroPagesWith(`"target":"filler-20"`), true, true},
		"cut short":     {func(data []byte) []byte { return data[:2*os.Getpagesize()] }, false, true},
		"emptied":       {func([]byte) []byte { return nil }, false, true},
		"overwritten":   {func(data []byte) []byte { return bytes.Repeat([]byte{0xAB}, len(data)) }, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			id, secret := b.newKey("ci", access.ClientSettings{})
			put(t, b.db, "note", "needle"+strings.Repeat(".", 2000))
			for i := range 100 {
				check(b.db.Update(func(tx *store.Tx) error { return audit.Append(tx, audit.Event{Target: fmt.Sprint("filler-", i)}) }))
			}
			archive := archiveOf(t, b.db)
			check(b.RevokeKey("ann", id))
			b.stop()
			check(os.WriteFile(store.Path(b.dir), test.damage(must(os.ReadFile(store.Path(b.dir)))), 0o600))
			report := b.restore(archive).Revocations
			if b.accepts(secret) == test.isCarried || (report.Unread != nil) != test.isUnread {
				t.Errorf("the key works: %t, and the report is %+v", b.accepts(secret), report)
			}
		})
	}
}
