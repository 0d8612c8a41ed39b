package certs

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"testing"
)

func TestACertificateOutlastsARestartButNotItsCA(t *testing.T) {
	dir := t.TempDir()
	serve := func() *tls.Certificate {
		authority, err := OpenAuthority(dir, "gpu-box")
		if err != nil {
			t.Fatal(err)
		}
		leaf, err := authority.Source()(&tls.ClientHelloInfo{ServerName: "gpu-box"})
		if err != nil {
			t.Fatal(err)
		}
		return leaf
	}
	first := serve()
	if !serve().Leaf.Equal(first.Leaf) {
		t.Error("a restart changed the certificate, which Claude Code has pinned")
	}
	if err := os.Remove(filepath.Join(dir, CertFile)); err != nil {
		t.Fatal(err)
	}
	if serve().Leaf.Equal(first.Leaf) {
		t.Error("the old CA's certificate is still served")
	}
}
