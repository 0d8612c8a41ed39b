package certs

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

// These are the CA's files in the state directory.
const (
	CertFile = "ca.crt"
	KeyFile  = "ca.key"
)

const authorityLife = 20 * 365 * 24 * time.Hour

// Authority is the daemon's own CA. Clients trust it once.
type Authority struct {
	// File holds the CA's certificate, for clients.
	File string
	// Reissued is true if OpenAuthority rewrote File, because the host has a new
	// name or network. Clients that use that name or network need the new file.
	Reissued bool

	ca   tls.Certificate
	host identity
}

// ErrNoAuthority means that a directory has no CA.
var ErrNoAuthority = errors.New("there is none")

// OpenAuthority loads the CA in dir, or makes one that can vouch only for this
// host and for the given names and addresses.
//
// If those have outgrown the CA's constraints, its certificate is issued again
// with the same key. Copies of the old one go on working for what they permit.
func OpenAuthority(dir string, names ...string) (*Authority, error) {
	return openAuthority(dir, identify(names))
}

func openAuthority(dir string, host identity) (*Authority, error) {
	a, err := ReadAuthority(dir)
	if errors.Is(err, ErrNoAuthority) {
		return createAuthority(dir, host)
	}
	if err != nil {
		return nil, err
	}
	a.host = host
	if !a.Constrained() || host.fits(a.ca.Leaf) {
		return a, nil
	}
	a.Reissued = true
	key := a.ca.PrivateKey.(crypto.Signer) // Every key that tls loads is a Signer.
	if err := a.issue(key, &x509.Certificate{RawSubject: a.ca.Leaf.RawSubject, SubjectKeyId: a.ca.Leaf.SubjectKeyId}); err != nil {
		return nil, fmt.Errorf("add this host's new names to the CA in %s: %w", dir, err)
	}
	return a, nil
}

// ReadAuthority loads the CA in dir, to look at it.
func ReadAuthority(dir string) (*Authority, error) {
	file := filepath.Join(dir, CertFile)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("open the CA in %s: %w", dir, ErrNoAuthority)
	}
	ca, err := tls.LoadX509KeyPair(file, filepath.Join(dir, KeyFile))
	if err != nil {
		return nil, fmt.Errorf("open the CA in %s: %w", dir, err)
	}
	return &Authority{File: file, ca: ca}, nil
}

// Constrained reports whether the CA can vouch only for this host. One that an earlier version made can vouch for any site.
func (a *Authority) Constrained() bool { return len(a.ca.Leaf.PermittedDNSDomains) > 0 }

// PEM is the CA's certificate.
func (a *Authority) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.ca.Certificate[0]})
}

// Fingerprint is a PEM certificate's SHA-256 as OpenSSL prints it, or "" for none.
func Fingerprint(certificate []byte) string {
	block, _ := pem.Decode(certificate)
	if block == nil {
		return ""
	}
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(block.Bytes)), " ", ":")
}

// createAuthority writes the certificate last, so that one on disk always has its key.
func createAuthority(dir string, host identity) (*Authority, error) {
	key, err := createKey(filepath.Join(dir, KeyFile))
	if err != nil {
		return nil, fmt.Errorf("make a CA in %s: %w", dir, err)
	}
	a := &Authority{File: filepath.Join(dir, CertFile), host: host}
	label, _ := os.Hostname()
	if err := a.issue(key, &x509.Certificate{Subject: pkix.Name{CommonName: "Launchpad CA " + label}}); err != nil {
		return nil, fmt.Errorf("make a CA in %s: %w", dir, err)
	}
	return a, nil
}

func newKey() (crypto.Signer, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) }

func createKey(file string) (crypto.Signer, error) {
	key, err := newKey()
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return key, renameio.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600)
}

// issue completes a template that names the CA, signs it and writes it to a.File.
func (a *Authority) issue(key crypto.Signer, template *x509.Certificate) error {
	template.IsCA = true
	template.BasicConstraintsValid = true
	template.MaxPathLenZero = true
	template.KeyUsage = x509.KeyUsageCertSign
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	a.host.constrain(template)
	ca, err := sign(template, key, authorityLife, &tls.Certificate{Leaf: template, PrivateKey: key})
	if err != nil {
		return err
	}
	a.ca = *ca
	return renameio.WriteFile(a.File, a.PEM(), 0o644)
}

// sign makes the certificate for a key.
func sign(template *x509.Certificate, key crypto.Signer, life time.Duration, issuer *tls.Certificate) (*tls.Certificate, error) {
	template.NotBefore = time.Now().Add(-24 * time.Hour) // Clients' clocks may lag.
	template.NotAfter = time.Now().Add(life)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, nil
}
