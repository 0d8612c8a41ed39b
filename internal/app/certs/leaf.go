package certs

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"slices"
	"sync"
	"time"
)

const (
	leafLife = 90 * 24 * time.Hour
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
		leaf, err := a.signLeaf(template)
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
	return time.Until(leaf.NotAfter) >= leafLife/2 && !time.Now().Before(leaf.NotBefore)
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

func (a *Authority) signLeaf(template *x509.Certificate) (*tls.Certificate, error) {
	key, err := newKey()
	if err != nil {
		return nil, err
	}
	return sign(template, key, leafLife, &a.ca)
}
