// Package certs supplies the daemon's TLS certificate: the operator's, or one from a CA of its own.
package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"syscall"
	"time"
)

// Source is a tls.Config's GetCertificate.
type Source func(*tls.ClientHelloInfo) (*tls.Certificate, error)

// Load reads the operator's certificate and its key.
func Load(certFile, keyFile string) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err == nil {
		return &pair, nil
	}
	if key, _ := os.ReadFile(keyFile); bytes.Contains(key, []byte("ENCRYPTED")) {
		err = errors.New(`the key has a passphrase; write a copy without one, with "openssl pkey -in KEY -out COPY"`)
	}
	return nil, fmt.Errorf("tls.cert_file %s with tls.key_file %s: %w", certFile, keyFile, err)
}

// Check says why clients would refuse a certificate, in words that follow its name.
func Check(leaf *x509.Certificate, now time.Time) error {
	switch {
	case now.After(leaf.NotAfter):
		return fmt.Errorf("expired on %s", leaf.NotAfter.Format(time.DateOnly))
	case now.Before(leaf.NotBefore):
		return fmt.Errorf("is not valid until %s", leaf.NotBefore.Format(time.RFC3339))
	case len(leaf.DNSNames)+len(leaf.IPAddresses) == 0:
		return errors.New("names no host in subjectAltName, and browsers ignore the common name")
	}
	return nil
}

// FromFiles serves the operator's certificate, and reads it again when a file
// changes. While a renewal is half written, the old one stays in use.
func FromFiles(certFile, keyFile string, log *slog.Logger) (Source, error) {
	// The change time moves with chmod too, which is how an unreadable renewal is put right.
	type version struct {
		inode   uint64
		changed syscall.Timespec
	}
	stamp := func() (versions [2]version) {
		for i, path := range []string{certFile, keyFile} {
			var info syscall.Stat_t
			_ = syscall.Stat(path, &info) // Load reports a missing file.
			versions[i] = version{info.Ino, info.Ctim}
		}
		return versions
	}
	read := stamp()
	load := func() (*tls.Certificate, error) {
		pair, err := Load(certFile, keyFile)
		if err != nil {
			return nil, err
		}
		if err := Check(pair.Leaf, time.Now()); err != nil {
			log.Warn("clients will refuse the certificate", "file", certFile, "error", err)
		}
		return pair, nil
	}
	current, err := load()
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	return func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		now := stamp()
		if now == read {
			return current, nil
		}
		read = now
		if renewed, err := load(); err != nil {
			log.Warn("the changed certificate cannot be used; keeping the old one", "error", err)
		} else {
			current = renewed
			log.Info("serving the changed certificate", "expires", renewed.Leaf.NotAfter)
		}
		return current, nil
	}, nil
}
