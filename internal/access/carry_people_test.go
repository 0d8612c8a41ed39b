package access

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/internal/store/storetest"
)

func TestARestoreKeepsALeaverOutAndADeviceSignedIn(t *testing.T) {
	db := storetest.New(t)
	d := must(Open(db))
	defer d.Close()
	now := time.Now()
	apply := func(prepare func(*setting.Change) error) {
		t.Helper()
		if err := setting.Apply(db, "root", prepare); err != nil {
			t.Fatal(err)
		}
	}
	signIn := func(email string) (tokens LoginTokens) {
		person := NewPerson()
		person.Email = email
		apply(func(change *setting.Change) error {
			client := must(d.CreateClient(change, email, ClientSettings{}))
			person.Client = client.Name
			person.ClientCreated = client.Created
			_, err := d.SavePerson(change, person)
			return err
		})
		apply(func(change *setting.Change) (err error) {
			tokens, err = d.CreateLogin(change, person, KeySettings{Expires: now.AddDate(0, 0, 30)}, now.Add(time.Hour), now)
			return err
		})
		return tokens
	}
	anns, bobs := signIn("ann@example.com"), signIn("bob@example.com")
	var scimSecret string
	apply(func(change *setting.Change) (err error) {
		scimSecret, err = d.ReplaceSCIMToken(change)
		return err
	})
	backupDir := t.TempDir()
	if err := store.CopyTo(t.Context(), db, filepath.Join(backupDir, store.FileName)); err != nil {
		t.Fatal(err)
	}

	later := now.Add(2 * time.Hour)
	renewed := must(d.RefreshLogin(bobs.Refresh, later, now.Add(time.Hour)))
	apply(d.RevokeSCIMToken)
	apply(func(change *setting.Change) error {
		_, err := d.Offboard(change, must(d.FindLeaver("ann@example.com")))
		return err
	})

	var replaced ReplacedStore
	if err := errors.Join(replaced.ReadKeys(db), replaced.ReadAccounts(db)); err != nil {
		t.Fatal(err)
	}
	backup := must(store.Open(backupDir))
	defer backup.Close()
	must(replaced.CarryRevocations(backup))
	restored := must(Open(backup))
	defer restored.Close()

	if ann, _ := restored.PersonNamed("ann@example.com"); !ann.HasLeft() || restored.IsSCIMToken(scimSecret) {
		t.Errorf("Ann or the SCIM token is back: %+v", ann)
	}
	for token, works := range map[string]bool{anns.Refresh: false, bobs.Refresh: false, renewed.Refresh: true} {
		if _, err := restored.LoginHolder(token, later); (err == nil) != works {
			t.Errorf("a refresh token got %v, want it to work: %t", err, works)
		}
	}
}
