package connect

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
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
