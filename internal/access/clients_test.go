package access

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/audit"
	"launchpad/internal/store/storetest"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func open(t testing.TB, db *store.DB) *Directory {
	d := must(Open(db))
	t.Cleanup(func() { check(d.Close()) })
	return d
}

// keyFor makes a client, unless there is one, and a key of it.
func keyFor(d *Directory, client string, settings KeySettings) (Key, string) {
	if _, err := d.Client(client); err != nil {
		must(createClient(d, client, ClientSettings{}))
	}
	key, secret, err := d.CreateKey("ann", client, settings)
	check(err)
	return key, secret
}

func wantProblem(t *testing.T, err error, kind problem.Kind, field string) {
	t.Helper()
	if p, ok := errors.AsType[*problem.Error](err); !ok || p.Kind != kind || p.Field != field {
		t.Errorf("got %v, want a problem of kind %d with field %q", err, kind, field)
	}
}

func TestRefusalsAreToldApartAndSurviveARestart(t *testing.T) {
	db, now := storetest.New(t), time.Now()
	d := open(t, db)
	_, good := keyFor(d, "ci", KeySettings{})
	_, expiring := keyFor(d, "ci", KeySettings{Expires: now.Add(time.Hour)})
	revokedKey, revoked := keyFor(d, "ci", KeySettings{})
	check(d.RevokeKey("ann", revokedKey.ID))
	rotatedKey, old := keyFor(d, "ci", KeySettings{})
	_, rotated, err := d.RotateKey("ann", rotatedKey.ID, 0)
	check(err)
	_, suspended := keyFor(d, "paused", KeySettings{})
	must(updateClient(d, "paused", 0, func(s *ClientSettings) { s.Suspended = true }))
	_, orphan := keyFor(d, "gone", KeySettings{})
	check(deleteClient(d, "gone"))
	must(createClient(d, "gone", ClientSettings{}))

	for _, d := range []*Directory{d, open(t, db)} {
		for secret, want := range map[string]error{
			good: nil, rotated: nil, "": ErrUnknownKey, good + "x": ErrUnknownKey, expiring: ErrExpiredKey,
			revoked: ErrRevokedKey, old: ErrRevokedKey, orphan: ErrRevokedKey, suspended: ErrSuspended,
		} {
			if _, err := d.Authenticate(secret, now.Add(time.Hour)); !errors.Is(err, want) {
				t.Errorf("%q: got %v, want %v", secret, err, want)
			}
		}
		if got := must(d.Authenticate(rotated, now)).KeyID; got != rotatedKey.ID {
			t.Errorf("rotation changed the key's ID to %s", got)
		}
	}
}

func TestChangesBiteOnTheNextRequest(t *testing.T) {
	d := open(t, storetest.New(t))
	_, secret := keyFor(d, "ci", KeySettings{User: "ann", Agent: "review", Application: "shop", Environment: "test"})
	before := must(d.Authenticate(secret, time.Now()))
	must(createTeam(d, "Platform", TeamSettings{}))
	must(updateClient(d, "CI", 1, func(s *ClientSettings) { s.Team, s.Weight, s.Models = "platform", 3, []string{"coder"} }))

	c := must(d.Authenticate(secret, time.Now()))
	if c.Team != "Platform" || c.Weight != 3 || !c.MayUse("coder") || c.MayUse("big") {
		t.Errorf("the change is missing from %+v", c)
	}
	if got := c.Client + c.User + c.Agent + c.Application + c.Environment; got != "ciannreviewshoptest" {
		t.Errorf("the caller's names are %q", got)
	}
	if before.Weight != 1 || !before.MayUse("big") {
		t.Errorf("a request in flight saw the change: %+v", before)
	}
	_, err := updateClient(d, "ci", 1, func(s *ClientSettings) { s.Weight = 9 })
	wantProblem(t, err, problem.KindStale, "")
	wantProblem(t, deleteTeam(d, "Platform"), problem.KindConflict, "")
}

func TestOnlyASharingTeamSharesASalt(t *testing.T) {
	db := storetest.New(t)
	d := open(t, db)
	must(createTeam(d, "web", TeamSettings{}))
	var secrets []string
	for _, name := range []string{"a", "b"} {
		must(createClient(d, name, ClientSettings{Team: "web"}))
		_, secret := keyFor(d, name, KeySettings{})
		secrets = append(secrets, secret)
	}
	salt := func(d *Directory, i int) string { return must(d.Authenticate(secrets[i], time.Now())).Salt }
	if salt(d, 0) == salt(d, 1) || salt(d, 0) != salt(open(t, db), 0) {
		t.Error("salts must differ between clients and survive a restart")
	}
	must(updateTeam(d, "web", TeamSettings{ShareCache: true}))
	if salt(d, 0) != salt(d, 1) || len(salt(d, 0)) < 16 {
		t.Errorf("a sharing team has the salts %q and %q", salt(d, 0), salt(d, 1))
	}
}

func TestNamesAreTidiedOrRefused(t *testing.T) {
	d := open(t, storetest.New(t))
	if got := must(createClient(d, "\ufeff  Rene\u0301e \u00a0B ", ClientSettings{})).Name; got != "Renée B" {
		t.Errorf("got the name %q", got)
	}
	_, err := createClient(d, "renée b", ClientSettings{})
	wantProblem(t, err, problem.KindConflict, "name")
	for _, name := range []string{"", " \t", ".", "..", "a\x00b", "a\u202eb", "\xff", strings.Repeat("é", MaxName+1)} {
		_, err := createClient(d, name, ClientSettings{})
		wantProblem(t, err, problem.KindInvalid, "name")
	}
	for field, settings := range map[string]ClientSettings{"team": {Team: "nobody"}, "weight": {Weight: -1}} {
		_, err := createClient(d, "ci", settings)
		wantProblem(t, err, problem.KindInvalid, field)
	}
	if events := must(audit.Events(d.db, 0, 10)); len(events) != 1 {
		t.Errorf("refused changes were logged: %v", events)
	}
}

func TestADeletedClientStillCountsAsMade(t *testing.T) {
	d := open(t, storetest.New(t))
	if must(d.HasHadClients()) {
		t.Error("a new directory has had clients")
	}
	key, _ := keyFor(d, "ci", KeySettings{Label: "laptop"})
	check(deleteClient(d, "ci"))
	if !must(d.HasHadClients()) || must(d.Key(key.ID)).Label != "laptop" {
		t.Error("deleting the client lost its history")
	}
}

func TestLastUseIsSavedOnCloseAndNowAndThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := storetest.New(t)
		d := open(t, db)
		key, secret := keyFor(d, "ci", KeySettings{})
		for _, save := range []func(){func() { time.Sleep(saveEvery); synctest.Wait() }, func() { check(d.Close()) }} {
			used := time.Now()
			must(d.Authenticate(secret, used))
			save()
			if got := must(open(t, db).Key(key.ID)).LastUsed; !got.Equal(used) {
				t.Errorf("stored %v, want %v", got, used)
			}
		}
	})
}

func TestTheStoreHoldsNoSecret(t *testing.T) {
	db := storetest.New(t)
	d := open(t, db)
	_, key := keyFor(d, "ci", KeySettings{})
	link := must(d.SetupLink(time.Now()))
	session := must(d.SetPassword(link, password, time.Now()))
	_, token, err := d.CreateToken("ann", "ci", RoleAdmin)
	check(err)
	file := must(os.ReadFile(db.Path()))
	for _, secret := range []string{key, link, session, token, password} {
		if bytes.Contains(file, []byte(secret)) {
			t.Errorf("the store holds %q", secret)
		}
	}
}

func TestAKeyKeepsWorkingWhileItsClientIsEdited(t *testing.T) {
	d := open(t, storetest.New(t))
	_, secret := keyFor(d, "ci", KeySettings{})
	var editing sync.WaitGroup
	defer editing.Wait()
	editing.Go(func() {
		for weight := range 100 {
			must(updateClient(d, "ci", 0, func(s *ClientSettings) { s.Weight = weight + 1 }))
		}
	})
	for weight := 1; weight < 100; {
		c := must(d.Authenticate(secret, time.Now()))
		if c.Weight < weight {
			t.Fatalf("the weight went back from %d to %d", weight, c.Weight)
		}
		weight = c.Weight
	}
}

func BenchmarkAuthenticate(b *testing.B) {
	d, now := open(b, storetest.New(b)), time.Now()
	var secret string
	for range 10_000 {
		_, secret = keyFor(d, "ci", KeySettings{})
	}
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			must(d.Authenticate(secret, now))
		}
	})
}

func BenchmarkCreateKey(b *testing.B) {
	d := open(b, storetest.New(b))
	for b.Loop() {
		keyFor(d, "ci", KeySettings{})
	}
}

func BenchmarkOpenWith10000Keys(b *testing.B) {
	db := storetest.New(b)
	d := open(b, db)
	for range 10_000 {
		keyFor(d, "ci", KeySettings{})
	}
	for b.Loop() {
		check(must(Open(db)).Close())
	}
}
