// Package certs supplies the daemon's TLS certificate: the operator's, or one from a CA of its own.
package certs

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

// Source is a tls.Config's GetCertificate.
type Source func(*tls.ClientHelloInfo) (*tls.Certificate, error)

// FromFiles serves the operator's certificate, and reads it again when a file
// changes. While a renewal is half written, the old one stays in use.
func FromFiles(certFile, keyFile string, log *slog.Logger) (Source, error) {
	stamp := func() (times [2]time.Time) {
		for i, path := range []string{certFile, keyFile} {
			if info, err := os.Stat(path); err == nil {
				times[i] = info.ModTime()
			}
		}
		return times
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
			}
		}
		return current, nil
	}, nil
}
