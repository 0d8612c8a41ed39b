package doctor

import (
	"errors"
	"net"
	"net/url"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"launchpad/internal/app/certs"
	"launchpad/internal/store"
)

// expiresSoon is well within the last month of a certificate, in which it is usually renewed.
const expiresSoon = 14 * 24 * time.Hour

func (e *exam) port() {
	if e.Daemon != nil {
		e.ok("port", "it listens on %s", e.Daemon.Address)
		return
	}
	address := e.Config.Listen
	_, port, _ := net.SplitHostPort(address) // the config checked it
	switch listener, err := net.Listen("tcp", address); {
	case err == nil:
		_ = listener.Close()
		e.ok("port", "%s is free", address)
	case errors.Is(err, syscall.EADDRINUSE):
		e.note("port", Fail, `stop what "ss -ltnp sport = :`+port+`" shows, or set listen to another port`, "another program has %s", address)
	case errors.Is(err, syscall.EACCES):
		e.note("port", Warn, "use a port above 1023, or give the unit CAP_NET_BIND_SERVICE in CapabilityBoundingSet and AmbientCapabilities", "port %s needs a privilege", port)
	default:
		e.note("port", Fail, "set listen to an address of this machine, or to :"+port+" for all of them", "%v", err)
	}
}

func (e *exam) certificate() {
	set := e.Config.TLS
	switch {
	case !e.Config.UsesTLS() && set.BehindProxy:
		e.ok("tls", "it is left to a proxy")
	case !e.Config.UsesTLS():
		e.ok("tls", "not needed on loopback")
	case set.CertFile != "":
		e.ownCertificate()
	default:
		switch authority, err := certs.ReadAuthority(e.Config.StateDir); {
		case err == nil && !authority.Constrained():
			e.note("tls", Warn, "remove ca.crt and restart, and give every client the new CA in place of the old",
				"%s is from an earlier version, and its key can vouch for any site to whoever trusts it", authority.File)
		case err == nil:
			e.ok("tls", "clients must trust %s", authority.File)
		case errors.Is(err, certs.ErrNoAuthority) && e.Daemon == nil:
			e.ok("tls", "a CA will be made at the first start")
		default:
			e.note("tls", Fail, `restore the archive of keys with "launchpad backup restore"; or remove ca.crt and restart, and give every client the new CA`, "%v", err)
		}
	}
}

func (e *exam) ownCertificate() {
	set := e.Config.TLS
	pair, err := certs.Load(set.CertFile, set.KeyFile)
	if err != nil {
		e.note("tls", Fail, "name a matching PEM certificate and key that the service's user can read, outside /home and /root", "%v", err)
		return
	}
	const renew = "get a new one; the new files are read with no restart"
	public, _ := url.Parse(e.Config.PublicURL) // the config checked it
	unfit := certs.Check(pair.Leaf, e.Now)
	switch leaf, until := pair.Leaf, pair.Leaf.NotAfter.Format(time.DateOnly); {
	case unfit != nil:
		e.note("tls", Fail, renew, "%s %v", set.CertFile, unfit)
	case public.Host != "" && !set.BehindProxy && leaf.VerifyHostname(public.Hostname()) != nil:
		e.note("tls", Fail, "get a certificate for that name, or correct public_url", "%s does not cover %s", set.CertFile, public.Hostname())
	case leaf.NotAfter.Sub(e.Now) < expiresSoon:
		e.note("tls", Warn, renew, "%s expires on %s", set.CertFile, until)
	default:
		e.ok("tls", "%s is good until %s", set.CertFile, until)
	}
}

func (e *exam) clock() {
	const fix = `keep it in step with "timedatectl set-ntp true" or chrony; limits' periods and certificates follow it`
	info, statErr := os.Stat(store.Path(e.Config.StateDir))
	state, err := unix.Adjtimex(&unix.Timex{}) // with no modes set, this only reads
	var jump *store.ClockJump
	if e.Daemon != nil {
		jump, _ = e.Daemon.Ledger.ClockAhead(e.Now) // The check of the store reports one that cannot be read.
	}
	switch {
	case jump != nil:
		e.note("clock", Warn, fix, "it %s", jump.Describe(e.Now))
	case statErr == nil && info.ModTime().Sub(e.Now) > time.Minute:
		e.note("clock", Fail, fix, "it went back: the store was last written %s", e.ago(info.ModTime()))
	case err != nil:
		e.note("clock", Skip, "", "the kernel does not say whether it is synchronized")
	case state == unix.TIME_ERROR:
		e.note("clock", Warn, fix, "it is not synchronized")
	default:
		e.ok("clock", "it is synchronized, and limits follow %s", e.Config.Timezone)
	}
}
