package connect

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"launchpad/internal/app/certs"
)

func TestOpenCodeByAddressGetsACopyOfTheCAThatStillLimitsNames(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	authority, err := certs.OpenAuthority(t.TempDir(), "gpu-box")
	if err != nil {
		t.Fatal(err)
	}
	for tool, address := range map[*Tool]string{opencode: "https://gpu-box:8400", codex: "https://127.0.0.1:8400"} {
		if file, err := tool.AdaptCA(Endpoint{URL: address, CAFile: authority.File}); err != nil || file != authority.File {
			t.Errorf("%s at %s gets %s: %v", tool.Name, address, file, err)
		}
	}

	file, err := opencode.AdaptCA(Endpoint{URL: "https://127.0.0.1:8400", CAFile: authority.File})
	if err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(file)
	block, _ := pem.Decode(data)
	anchor, err := x509.ParseCertificate(block.Bytes)
	if err != nil || len(anchor.PermittedIPRanges) > 0 || !slices.Contains(anchor.PermittedDNSDomains, "gpu-box") {
		t.Fatalf("got %+v: %v", anchor, err)
	}
	served, _ := authority.Source()(&tls.ClientHelloInfo{})
	roots := x509.NewCertPool()
	roots.AddCert(anchor)
	if _, err := served.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "127.0.0.1"}); err != nil {
		t.Error(err)
	}
}

func TestTheCopyOfTheCALeavesAnOriginalInTheSameFolderAlone(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	authority, err := certs.OpenAuthority(t.TempDir(), "gpu-box")
	if err != nil {
		t.Fatal(err)
	}
	original, _ := os.ReadFile(authority.File)
	settingsFile, _ := opencode.File()
	download := filepath.Join(filepath.Dir(settingsFile), "launchpad-ca.crt")
	if err := os.MkdirAll(filepath.Dir(download), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(download, original, 0o600); err != nil {
		t.Fatal(err)
	}

	if _, err := opencode.AdaptCA(Endpoint{URL: "https://127.0.0.1:8400", CAFile: download}); err != nil {
		t.Fatal(err)
	}
	if kept, _ := os.ReadFile(download); !bytes.Equal(kept, original) {
		t.Error("the downloaded CA was changed")
	}
}
