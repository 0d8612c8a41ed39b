package certs

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// box is a host on a private network, with a public address too.
func box(network string, names ...string) identity {
	ip, subnet, _ := net.ParseCIDR(network)
	public := &net.IPNet{IP: net.ParseIP("203.0.113.7"), Mask: net.CIDRMask(24, 32)}
	return identity{names: append([]string{"localhost", "dev"}, names...), networks: []*net.IPNet{{IP: ip, Mask: subnet.Mask}, public}}
}

// forge is what someone who has the CA's key can make.
func forge(a *Authority, host string) *tls.Certificate {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Forged"}, DNSNames: []string{host}}
	if ip := net.ParseIP(host); ip != nil {
		template = &x509.Certificate{Subject: template.Subject, IPAddresses: []net.IP{ip}}
	}
	return must(a.signLeaf(template))
}

func verifies(ca []byte, leaf *tls.Certificate, host string) bool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	_, err := leaf.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host})
	return err == nil
}

type connAt struct {
	net.Conn
	ip string
}

func (c connAt) LocalAddr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(c.ip)} }

// reach reports whether a client that has ca can verify the authority's server by a name or an address.
func reach(a *Authority, ca []byte, host string) bool {
	hello := &tls.ClientHelloInfo{ServerName: host}
	if net.ParseIP(host) != nil {
		hello = &tls.ClientHelloInfo{Conn: connAt{ip: host}}
	}
	return verifies(ca, must(a.Source()(hello)), host)
}

func TestANewCACanVouchOnlyForItsOwnHost(t *testing.T) {
	a := must(openAuthority(t.TempDir(), box("10.1.2.3/8", "gpu.example.com")))
	for host, own := range map[string]bool{
		"gpu.example.com": true, "dev": true, "localhost": true, "127.0.0.1": true, "::1": true, "10.1.2.3": true, "10.1.9.9": true, "203.0.113.7": true,
		"bank.example": false, "example.com": false, "mail.example.com": false, "a.gpu.example.com": false, "shop.dev": false,
		"10.2.0.1": false, "192.168.1.1": false, "203.0.113.8": false, "2001:db8::1": false,
	} {
		if verifies(a.PEM(), forge(a, host), host) != own || reach(a, a.PEM(), host) != own {
			t.Errorf("%s: want trusted to be %v", host, own)
		}
	}
}

func TestOldCopiesOfTheCAKeepWorkingWhenTheHostGainsANameOrANetwork(t *testing.T) {
	dir := t.TempDir()
	old := must(openAuthority(dir, box("10.1.2.3/24"))).PEM()
	if a := must(openAuthority(dir, box("10.1.2.200/24"))); a.Reissued || !reach(a, old, "10.1.2.200") {
		t.Error("a new address in the same network needs a new CA")
	}
	a := must(openAuthority(dir, box("192.168.7.7/24", "gpu.example.com")))
	renewed := must(os.ReadFile(a.File))
	for host, known := range map[string]bool{"dev": true, "203.0.113.7": true, "gpu.example.com": false, "192.168.7.7": false} {
		if !a.Reissued || !reach(a, renewed, host) || reach(a, old, host) != known {
			t.Errorf("%s: the new copy must verify it, and the old one only if it knew it", host)
		}
	}
}

func TestACAFromBeforeTheConstraintsIsLeftAsItIs(t *testing.T) {
	dir := t.TempDir()
	key := must(createKey(filepath.Join(dir, KeyFile)))
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Launchpad CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	signed := must(sign(template, key, authorityLife, &tls.Certificate{Leaf: template, PrivateKey: key}))
	old := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed.Certificate[0]})
	if err := os.WriteFile(filepath.Join(dir, CertFile), old, 0o600); err != nil {
		t.Fatal(err)
	}
	a := must(OpenAuthority(dir, "GPU.example.com.", "0.0.0.0"))
	if a.Constrained() || string(a.PEM()) != string(old) || !reach(a, old, "gpu.example.com") || !reach(a, old, "10.9.9.9") {
		t.Error("an old CA was changed, or no longer serves")
	}
}

// serve answers HTTPS on loopback, and returns the port.
func serve(t *testing.T, source Source) string {
	listener := must(tls.Listen("tcp", "127.0.0.1:0", &tls.Config{GetCertificate: source}))
	server := &http.Server{Handler: http.NotFoundHandler(), ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// Each client dials loopback, whatever name it asks for.
func TestOtherVerifiersKeepToTheConstraints(t *testing.T) {
	const script = `const [ca, port, name] = process.argv.slice(1), net = require("net")
		const options = {host: "127.0.0.1", port, ca: require("fs").readFileSync(ca), servername: net.isIP(name) ? undefined : name}
		const socket = require("tls").connect(options, () => socket.destroy())`
	for program, args := range map[string]func(ca, port, name string) []string{
		"curl": func(ca, port, name string) []string {
			return []string{"-sS", "--noproxy", "*", "--cacert", ca, "--connect-to", "::127.0.0.1:" + port, "https://" + name + "/"}
		},
		"node": func(ca, port, name string) []string { return []string{"-e", script, ca, port, name} },
	} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(err)
			}
			dir := t.TempDir()
			oldCopy := filepath.Join(t.TempDir(), CertFile)
			if err := os.WriteFile(oldCopy, must(openAuthority(dir, box("10.1.2.3/24"))).PEM(), 0o600); err != nil {
				t.Fatal(err)
			}
			a := must(openAuthority(dir, box("10.1.2.3/24", "gpu.test")))
			check := func(ca, port, name string, trusted bool) {
				out, err := exec.CommandContext(t.Context(), program, args(ca, port, name)...).CombinedOutput()
				if (err == nil) != trusted {
					t.Errorf("%s: want trusted to be %v, got %v: %s", name, trusted, err, out)
				}
			}
			port := serve(t, a.Source())
			check(a.File, port, "gpu.test", true)
			check(oldCopy, port, "dev", true)
			check(oldCopy, port, "127.0.0.1", true)
			for name, trusted := range map[string]bool{"gpu.test": true, "bank.test": false, "a.gpu.test": false} {
				forged := forge(a, name)
				check(a.File, serve(t, func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return forged, nil }), name, trusted)
			}
		})
	}
}
