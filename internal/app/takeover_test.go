package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/internal/app/config"
)

func TestABadCertificateIsFoundBeforeTheStoreIsMigrated(t *testing.T) {
	junk := filepath.Join(t.TempDir(), "junk.pem")
	if err := os.WriteFile(junk, []byte("junk"), 0o600); err != nil {
		t.Fatal(err)
	}
	a := &App{config: &config.Config{StateDir: t.TempDir(), TLS: config.TLS{CertFile: junk, KeyFile: junk}}}
	if err := a.rehearse(t.TempDir()); err == nil || !strings.Contains(err.Error(), "PEM") {
		t.Errorf("the rehearsal ended with %v", err)
	}
}
