package certs

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/renameio/v2"
)

const (
	// Claude Code pins the certificate that it signed in by, and a new one signs it out. So one lasts long, though
	// within the 825 days that Apple's systems accept, and is kept across restarts.
	leafLife    = 800 * 24 * time.Hour
	renewBefore = 30 * 24 * time.Hour
	// leafDir holds the certificates and their keys, beside the CA.
	leafDir = "certificates"
	// maxLeaves bounds the certificates that are kept, since a host's addresses come and go.
	maxLeaves = 64
)

// Source serves certificates for the host's names and addresses, and renews them in time.
//
// A client refuses a whole certificate if its copy of the CA does not permit
// one of the names in it, and its copy may be older than some of them. So a
// certificate holds only the name or the address that the client came by.
func (a *Authority) Source() Source {
	var mu sync.Mutex
	leaves := map[string]*tls.Certificate{}
	return func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		key, template := a.leafFor(hello)
		mu.Lock()
		defer mu.Unlock()
		if leaf := leaves[key]; leaf != nil && isFresh(leaf.Leaf) {
			return leaf, nil
		}
		leaf, err := a.keptLeaf(template)
		if err != nil {
			return nil, err
		}
		if len(leaves) >= maxLeaves {
			clear(leaves)
		}
		leaves[key] = leaf
		return leaf, nil
	}
}

func isFresh(leaf *x509.Certificate) bool {
	return time.Until(leaf.NotAfter) >= renewBefore && !time.Now().Before(leaf.NotBefore)
}

// leafFor returns the certificate that a client needs, and a key that is the same for all who need that one.
func (a *Authority) leafFor(hello *tls.ClientHelloInfo) (key string, template *x509.Certificate) {
	template = &x509.Certificate{
		Subject:  pkix.Name{CommonName: "Launchpad"},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if name := canonical(hello.ServerName); slices.Contains(a.host.names, name) {
		template.DNSNames = []string{name}
		return name, template
	}
	// A client does not say which address it dialled. Through a tunnel or a NAT, it is not the one that it arrives at.
	template.IPAddresses = append([]net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback}, a.host.configured...)
	local := localIP(hello.Conn)
	if local != nil && (!a.Constrained() || permits(a.ca.Leaf.PermittedIPRanges, local)) {
		template.IPAddresses = append(template.IPAddresses, local)
	}
	if hello.ServerName != "" {
		// The client came by a name that is not ours, and its error will list those that are.
		template.DNSNames = a.host.names
		return "any name at " + local.String(), template
	}
	return "no name at " + local.String(), template
}

func localIP(conn net.Conn) net.IP {
	if conn == nil {
		return nil
	}
	local, isTCP := conn.LocalAddr().(*net.TCPAddr)
	if !isTCP {
		return nil
	}
	return local.IP
}

// keptLeaf returns the certificate that this CA signed for a template's names earlier, or else signs and saves one.
func (a *Authority) keptLeaf(template *x509.Certificate) (*tls.Certificate, error) {
	names := sha256.Sum256(fmt.Append(nil, template.DNSNames, template.IPAddresses))
	file := filepath.Join(filepath.Dir(a.File), leafDir, fmt.Sprintf("%x.pem", names[:16]))
	if kept, err := tls.LoadX509KeyPair(file, file); err == nil && isFresh(kept.Leaf) && kept.Leaf.CheckSignatureFrom(a.ca.Leaf) == nil {
		return &kept, nil
	}
	leaf, err := a.signLeaf(template)
	if err != nil {
		return nil, err
	}
	// A full disk must not keep anyone from connecting.
	if err := saveLeaf(file, leaf); err != nil {
		slog.Warn("the TLS certificate was not saved, so Claude Code must sign in again after a restart", "error", err)
	}
	return leaf, nil
}

func saveLeaf(file string, leaf *tls.Certificate) error {
	key, err := x509.MarshalPKCS8PrivateKey(leaf.PrivateKey)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	content := slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: leaf.Certificate[0]}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	return renameio.WriteFile(file, content, 0o600)
}

func (a *Authority) signLeaf(template *x509.Certificate) (*tls.Certificate, error) {
	key, err := newKey()
	if err != nil {
		return nil, err
	}
	return sign(template, key, leafLife, &a.ca)
}
