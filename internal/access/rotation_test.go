package access_test

import (
	"errors"
	"testing"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/access/accesstest"
	"launchpad/internal/store/storetest"
)

func TestARotatedSecretWorksUntilItsOverlapEnds(t *testing.T) {
	db := storetest.New(t)
	open := func() *access.Directory {
		d, err := access.Open(db)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = d.Close() })
		return d
	}
	d := open()
	_, clientErr := accesstest.Editor{DB: db, Directory: d}.CreateClient("ci", access.ClientSettings{})
	key, first, keyErr := d.CreateKey("ann", "ci", access.KeySettings{})
	rotated, second, rotateErr := d.RotateKey("ann", key.ID, time.Hour)
	if err := errors.Join(clientErr, keyErr, rotateErr); err != nil {
		t.Fatal(err)
	}
	want := func(secret string, at time.Time, wanted error) {
		t.Helper()
		if caller, err := d.Authenticate(secret, at); !errors.Is(err, wanted) || err == nil && caller.KeyID != key.ID {
			t.Errorf("got %v and %v, want %v", caller, err, wanted)
		}
	}
	for range 2 {
		want(first, rotated.OverlapEnds.Add(-time.Second), nil)
		want(first, rotated.OverlapEnds, access.ErrExpiredKey)
		want(second, rotated.OverlapEnds, nil)
		d = open()
	}

	_, third, _ := d.RotateKey("ann", key.ID, time.Hour)
	want(first, time.Now(), access.ErrRevokedKey)
	want(second, time.Now(), nil)
	if err := d.RevokeKey("ann", key.ID); err != nil {
		t.Fatal(err)
	}
	want(second, time.Now(), access.ErrRevokedKey)
	want(third, time.Now(), access.ErrRevokedKey)
}
