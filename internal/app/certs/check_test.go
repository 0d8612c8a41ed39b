package certs

import (
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestACertificateThatClientsRefuseIsExplained(t *testing.T) {
	now, names := time.Now(), []string{"box"}
	before, after := now.Add(-time.Hour), now.Add(time.Hour)
	for want, leaf := range map[string]*x509.Certificate{
		"<nil>":           {NotBefore: before, NotAfter: after, DNSNames: names},
		"expired":         {NotBefore: before, NotAfter: before, DNSNames: names},
		"not valid until": {NotBefore: after, NotAfter: after, DNSNames: names},
		"subjectAltName":  {NotBefore: before, NotAfter: after},
	} {
		if got := fmt.Sprint(Check(leaf, now)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAKeyWithAPassphraseIsExplained(t *testing.T) {
	authority, err := OpenAuthority(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	key := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(key, []byte("-----BEGIN ENCRYPTED PRIVATE KEY-----\nAAAA\n-----END ENCRYPTED PRIVATE KEY-----\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(authority.File, key); !strings.Contains(fmt.Sprint(err), "passphrase") {
		t.Error(err)
	}
}
