package access

import (
	"errors"
	"slices"
	"testing"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/audit"
	"launchpad/internal/store/setting"
	"launchpad/internal/store/storetest"
)

const password = "correct horse battery"

func denied[T any](_ T, err error) bool { return errors.Is(err, ErrDenied) }

func TestTheSetupLinkWorksOnceAndOnlyUntilThereIsAPassword(t *testing.T) {
	d, now := open(t, storetest.New(t)), time.Now()
	first, second := must(d.SetupLink(now)), must(d.SetupLink(now))
	if !denied(d.SignIn(FirstAdmin, "", now)) || !denied(d.Session(first, now)) {
		t.Error("an account with no password let someone in")
	}
	if !denied(d.SetPassword(first, password, now.Add(LinkLifetime))) {
		t.Error("an old link worked")
	}
	_, err := d.SetPassword(first, "short", now)
	wantProblem(t, err, problem.KindInvalid, "password")

	session := must(d.SetPassword(first, password, now))
	if admin := must(d.Session(session, now)); admin.Name != FirstAdmin || admin.Role != RoleAdmin {
		t.Errorf("signed in as %+v", admin)
	}
	for _, token := range []string{first, second, session} {
		if !denied(d.SetPassword(token, password, now)) {
			t.Error("the password could be set again")
		}
	}
	if must(d.SetupLink(now)) != "" {
		t.Error("there is a new set-up link, though an admin can sign in")
	}
}

func TestSessionsEnd(t *testing.T) {
	d, now := open(t, storetest.New(t)), time.Now()
	must(d.SetPassword(must(d.SetupLink(now)), password, now))
	must(d.CreateAdmin("admin", "Bob", RoleViewer))
	reset := func() { must(d.SetPassword(must(d.PasswordLink("admin", "bob", now)), password, now)) }
	reset()
	if !denied(d.SignIn("bob", password+"x", now)) || !denied(d.SignIn("nobody", password, now)) {
		t.Error("a wrong name or password signed in")
	}
	if !denied(d.Session(must(d.SignIn(" BOB ", password, now)), now.Add(SessionLifetime))) {
		t.Error("a session outlived its lifetime")
	}
	for i, end := range []func(session string){
		func(session string) { check(d.SignOut(session)) },
		func(string) { reset() },
		func(string) { check(d.DeleteAdmin("admin", "bob")); must(d.CreateAdmin("admin", "Bob", RoleAdmin)) },
	} {
		session := must(d.SignIn("bob", password, now))
		end(session)
		if !denied(d.Session(session, now)) {
			t.Errorf("the session survived ending %d", i)
		}
	}
}

func TestTheLastAdminCannotBeRemoved(t *testing.T) {
	d, now := open(t, storetest.New(t)), time.Now()
	must(d.SetPassword(must(d.SetupLink(now)), password, now))
	must(d.CreateAdmin("admin", "bob", RoleAdmin))
	wantProblem(t, d.DeleteAdmin("admin", "admin"), problem.KindConflict, "")
	wantProblem(t, d.SetRole("admin", setting.Any, "admin", RoleViewer), problem.KindConflict, "")
	must(d.SetPassword(must(d.PasswordLink("admin", "bob", now)), password, now))
	if err := d.DeleteAdmin("bob", "admin"); err != nil {
		t.Errorf("with another admin who can sign in: %v", err)
	}
}

func TestARevokedTokenStopsWorking(t *testing.T) {
	d := open(t, storetest.New(t))
	token, secret, err := d.CreateToken("admin", "grafana", RoleViewer)
	check(err)
	if got := must(d.TokenFor(secret)); got.ID != token.ID || got.Role != RoleViewer {
		t.Errorf("got %+v, want %+v", got, token)
	}
	check(d.RevokeToken("admin", token.ID))
	if !denied(d.TokenFor(secret)) {
		t.Error("the token still works")
	}
}

func TestEventsPageFromTheNewest(t *testing.T) {
	d := open(t, storetest.New(t))
	for range 5 {
		check(d.commit(audit.Event{Actor: "ann", Action: "price.update"}, func(*store.Tx) error { return nil }))
	}
	for before, want := range map[uint64][]uint64{0: {5, 4}, 99: {5, 4}, 5: {4, 3}, 2: {1}, 1: nil} {
		var got []uint64
		for _, event := range must(audit.Events(d.db, before, 2)) {
			got = append(got, event.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("before %d: got %v, want %v", before, got, want)
		}
	}
}
