package health

import (
	"context"
	"errors"
	"net/url"
	"time"

	"launchpad/internal/app/certs"
)

// expiresSoon is well within the last month of a certificate, in which it is usually renewed.
const expiresSoon = 14 * 24 * time.Hour

func checkTLS(_ context.Context, box Box) []result {
	settings := box.Config.TLS
	switch {
	case !box.Config.UsesTLS() && settings.BehindProxy:
		return passed("TLS", "is left to a proxy")
	case !box.Config.UsesTLS():
		return passed("TLS", "is not needed on loopback")
	case settings.CertFile != "":
		return checkOwnCertificate(box)
	}
	return checkGeneratedCA(box)
}

func checkGeneratedCA(box Box) []result {
	authority, err := certs.ReadAuthority(box.Config.StateDir)
	if errors.Is(err, certs.ErrNoAuthority) && box.Daemon == nil {
		return passed("A CA", "will be made at the first start")
	}
	if err != nil {
		return []result{{
			grade: Fail, severity: Warning,
			subject: "The CA", text: "cannot be read: " + err.Error(),
			fix: `restore the archive of keys with "launchpad backup restore"; or remove ca.crt and restart, and give every client the new CA`,
		}}
	}
	if !authority.Constrained() {
		return []result{{
			grade:   Warn,
			subject: authority.File, text: "is from an earlier version, and its key can vouch for any site to whoever trusts it",
			fix: "remove ca.crt and restart, and give every client the new CA in place of the old",
		}}
	}
	return passed("Clients", "must trust "+authority.File)
}

func checkOwnCertificate(box Box) []result {
	const renew = "get a new one; the new files are read with no restart"
	settings := box.Config.TLS
	pair, err := certs.Load(settings.CertFile, settings.KeyFile)
	if err != nil {
		// This is not critical, because a running daemon keeps the certificate that it has.
		return []result{{
			grade: Fail, severity: Warning,
			subject: "The certificate", text: "cannot be read: " + err.Error(),
			fix: "name a matching PEM certificate and key that the service's user can read, outside /home and /root",
		}}
	}
	if err := certs.Check(pair.Leaf, box.Now); err != nil {
		return []result{{grade: Fail, severity: Critical, subject: settings.CertFile, text: err.Error(), fix: renew}}
	}
	public, _ := url.Parse(box.Config.PublicURL) // Loading the config checked the URL.
	if public.Host != "" && !settings.BehindProxy && pair.Leaf.VerifyHostname(public.Hostname()) != nil {
		return []result{{
			grade: Fail, severity: Critical,
			subject: settings.CertFile, text: "does not cover " + public.Hostname(),
			fix: "get a certificate for that name, or correct public_url",
		}}
	}
	lastDay := pair.Leaf.NotAfter.Format(time.DateOnly)
	if pair.Leaf.NotAfter.Sub(box.Now) < expiresSoon {
		return []result{{grade: Warn, severity: Warning, subject: settings.CertFile, text: "expires on " + lastDay, fix: renew}}
	}
	return passed(settings.CertFile, "is good until "+lastDay)
}
