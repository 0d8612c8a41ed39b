package access

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"testing"

	"launchpad/internal/store"
	"launchpad/internal/store/storetest"
)

// zeroPagesWith overwrites every page of an open store that holds the text.
func zeroPagesWith(db *store.DB, text string) {
	file := must(os.OpenFile(db.Path(), os.O_WRONLY, 0))
	defer file.Close()
	data := must(os.ReadFile(db.Path()))
	size := db.Info().PageSize
	for at := 0; at < len(data); at += size {
		if bytes.Contains(data[at:at+size], []byte(text)) {
			must(file.WriteAt(make([]byte, size), int64(at)))
		}
	}
}

func TestADamagedPageIsAnErrorAndNoPanic(t *testing.T) {
	db := storetest.New(t)
	d := open(t, db)
	for i := range 50 { // So many tokens have pages of their own.
		_, _, err := d.CreateToken("admin", fmt.Sprint("token-", i), RoleViewer)
		check(err)
	}
	token, secret, err := d.CreateToken("admin", "grafana", RoleViewer)
	check(err)
	zeroPagesWith(db, "grafana")

	if _, err := d.TokenFor(secret); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("a read got %v", err)
	}
	if err := d.RevokeToken("admin", token.ID); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("a write got %v", err)
	}
}
