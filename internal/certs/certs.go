// Package certs supplies the daemon's TLS certificate: the operator's, or one from a CA of its own.
package certs

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"syscall"
)

// Source is a tls.Config's GetCertificate.
type Source func(*tls.ClientHelloInfo) (*tls.Certificate, error)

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
			_ = syscall.Stat(path, &info) // loading reports a missing file
			versions[i] = version{info.Ino, info.Ctim}
		}
		return versions
	}
	read := stamp()
	first, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("tls.cert_file %s with tls.key_file %s: %w", certFile, keyFile, err)
	}
	var mu sync.Mutex
	current := &first
	return func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if now := stamp(); now != read {
			read = now
			if renewed, err := tls.LoadX509KeyPair(certFile, keyFile); err != nil {
				log.Warn("the changed certificate cannot be used; keeping the old one", "error", err)
			} else {
				current = &renewed
				log.Info("serving the changed certificate", "expires", renewed.Leaf.NotAfter)
			}
		}
		return current, nil
	}, nil
}
