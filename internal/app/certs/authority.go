package certs

import (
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
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"
)

// The CA's files in the state directory.
const (
	CertFile = "ca.crt"
	KeyFile  = "ca.key"
)

const (
	authorityLife = 20 * 365 * 24 * time.Hour
	leafLife      = 90 * 24 * time.Hour
)

// Authority is the daemon's own CA. Clients trust it once; the certificates it signs live in memory.
type Authority struct {
	// File holds the CA's certificate, for clients.
	File string
	ca   tls.Certificate
}

// ErrNoAuthority means that a directory has no CA.
var ErrNoAuthority = errors.New("there is none")

// OpenAuthority loads the CA in dir, or makes one.
func OpenAuthority(dir string) (*Authority, error) {
	if a, err := ReadAuthority(dir); !errors.Is(err, ErrNoAuthority) {
		return a, err
	}
	if err := createAuthority(filepath.Join(dir, CertFile), filepath.Join(dir, KeyFile)); err != nil {
		return nil, fmt.Errorf("make a CA in %s: %w", dir, err)
	}
	return ReadAuthority(dir)
}

// ReadAuthority loads the CA in dir.
func ReadAuthority(dir string) (*Authority, error) {
	a := &Authority{File: filepath.Join(dir, CertFile)}
	_, err := os.Stat(a.File)
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrNoAuthority
	} else if err == nil {
		a.ca, err = tls.LoadX509KeyPair(a.File, filepath.Join(dir, KeyFile))
	}
	if err != nil {
		return nil, fmt.Errorf("open the CA in %s: %w", dir, err)
	}
	return a, nil
}

// PEM is the CA's certificate.
func (a *Authority) PEM() []byte { return encode(&a.ca) }

func encode(c *tls.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate[0]})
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
func createAuthority(certFile, keyFile string) error {
	host, _ := os.Hostname() // only a label
	ca, err := sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Launchpad CA " + host},
		IsCA:    true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}, authorityLife, nil)
	if err != nil {
		return err
	}
	key, err := x509.MarshalPKCS8PrivateKey(ca.PrivateKey)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600); err != nil {
		return err
	}
	return renameio.WriteFile(certFile, encode(ca), 0o644)
}

// Source serves a certificate for the given names, the host's name and its addresses.
// It renews it in time, and when a client comes by an address that the host has gained.
func (a *Authority) Source(names ...string) Source {
	var mu sync.Mutex
	var leaf *tls.Certificate
	var signed time.Time
	return func(hello *tls.ClientHelloInfo) (_ *tls.Certificate, err error) {
		mu.Lock()
		defer mu.Unlock()
		if leaf == nil || time.Until(leaf.Leaf.NotAfter) < leafLife/2 || time.Now().Before(leaf.Leaf.NotBefore) || !covers(leaf.Leaf, hello.Conn) && time.Since(signed) > time.Minute {
			signed = time.Now()
			leaf, err = sign(serverTemplate(names), leafLife, &a.ca)
		}
		return leaf, err
	}
}

func covers(leaf *x509.Certificate, conn net.Conn) bool {
	if conn == nil {
		return true
	}
	local, _ := conn.LocalAddr().(*net.TCPAddr)
	return local == nil || slices.ContainsFunc(leaf.IPAddresses, local.IP.Equal)
}

func serverTemplate(names []string) *x509.Certificate {
	template := &x509.Certificate{
		Subject:  pkix.Name{CommonName: "Launchpad"},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	host, _ := os.Hostname() // what cannot be found is left out
	addrs, _ := net.InterfaceAddrs()
	for _, addr := range addrs {
		if network, ok := addr.(*net.IPNet); ok {
			template.IPAddresses = append(template.IPAddresses, network.IP)
		}
	}
	for _, name := range append([]string{"localhost", host}, names...) {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if name != "" {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	return template
}

// sign makes a key and its certificate. With no issuer, the certificate signs itself.
func sign(template *x509.Certificate, life time.Duration, issuer *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-24*time.Hour), time.Now().Add(life) // clients' clocks may lag
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
