package connect

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"

	"launchpad/internal/cli/connect/settings"
)

// anchorFile is the name of a tool's own copy of the CA, beside its settings.
// It differs from the download's name, because the original may be kept in the same folder.
const anchorFile = "launchpad-ca-names-only.crt"

// needsOwnAnchor reports whether the tool would dial an address under a CA whose limits on addresses it may not read.
func (t *Tool) needsOwnAnchor(e Endpoint) bool {
	address, err := url.Parse(e.URL)
	return t.refusesAddressConstraints && e.CAFile != "" && err == nil && net.ParseIP(address.Hostname()) != nil
}

// AdaptCA returns a CA file that the tool can verify the daemon with.
//
// Some TLS libraries refuse a certificate for an IP address if its CA is limited to
// certain addresses. Such a tool gets a copy of the CA that keeps only its limits on names.
func (t *Tool) AdaptCA(e Endpoint) (file string, err error) {
	if !t.needsOwnAnchor(e) {
		return e.CAFile, nil
	}
	data, err := os.ReadFile(e.CAFile)
	if err != nil {
		return "", err
	}
	block, _ := pem.Decode(data)
	if block == nil {
		return e.CAFile, nil
	}
	ca, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return "", fmt.Errorf("read %s: %w", e.CAFile, err)
	}
	if len(ca.PermittedIPRanges) == 0 {
		return e.CAFile, nil
	}
	anchor, err := withoutAddressConstraints(ca)
	if err != nil {
		return "", fmt.Errorf("copy the CA for %s: %w", t.Title, err)
	}
	settingsFile, err := t.File()
	if err != nil {
		return "", err
	}
	file = filepath.Join(filepath.Dir(settingsFile), anchorFile)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return "", err
	}
	return file, settings.Replace(file, anchor, 0o644)
}

// withoutAddressConstraints returns, as PEM, a certificate with the CA's name, key and limits on names.
// A trusted root's own signature is not checked, so a key that is thrown away signs it.
func withoutAddressConstraints(ca *x509.Certificate) ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := *ca
	template.PermittedIPRanges = nil
	issuer := &x509.Certificate{RawSubject: ca.RawSubject}
	der, err := x509.CreateCertificate(rand.Reader, &template, issuer, ca.PublicKey, key)
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), nil
}
