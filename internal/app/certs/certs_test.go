package certs

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestARenewedCertificateIsServedOnceBothFilesAreInPlace(t *testing.T) {
	dir, renewal := t.TempDir(), t.TempDir()
	old, renewed := must(OpenAuthority(dir)).ca.Leaf, must(OpenAuthority(renewal)).ca.Leaf
	source := must(FromFiles(filepath.Join(dir, CertFile), filepath.Join(dir, KeyFile), slog.New(slog.DiscardHandler)))
	for _, step := range []struct {
		file string
		want *x509.Certificate
	}{{CertFile, old}, {KeyFile, renewed}} {
		from, to := filepath.Join(renewal, step.file), filepath.Join(dir, step.file)
		same := must(os.Stat(to)).ModTime() // as tools that keep or fix times leave it
		if err := errors.Join(os.Chtimes(from, same, same), os.Rename(from, to)); err != nil {
			t.Fatal(err)
		}
		if !must(source(nil)).Leaf.Equal(step.want) {
			t.Errorf("the wrong certificate is served after %s changed", step.file)
		}
	}
}

func TestTheCALastsAndItsCertificatesAreRenewed(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(must(OpenAuthority(dir, "gpu.example.com")).PEM())
		source := must(OpenAuthority(dir, "gpu.example.com")).Source()
		for range 12 {
			if _, err := must(source(&tls.ClientHelloInfo{ServerName: "gpu.example.com"})).Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "gpu.example.com"}); err != nil {
				t.Fatal(err)
			}
			time.Sleep(40 * 24 * time.Hour)
		}
	})
}
