package app

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gin-gonic/gin"

	"launchpad/internal/app/certs"
	"launchpad/internal/app/logs"
	"launchpad/internal/base/socket"
	"launchpad/internal/gateway"
	"launchpad/internal/gateway/answer"
	"launchpad/internal/gateway/httpapi"
	"launchpad/internal/gateway/stage/media/pdftext"
	"launchpad/internal/gateway/stage/optimize"
	"launchpad/internal/guard"
)

// listen opens the sockets, unless they were inherited, and works out the daemon's address.
func (a *App) listen() (err error) {
	if a.sockets == nil {
		if err := a.openSockets(); err != nil {
			return err
		}
	}
	listener := socket.Listener{Listener: a.sockets[publicSocket], StallLimit: answer.StallLimit}
	a.listener = listener

	address := url.URL{Scheme: "http", Host: listener.Addr().String()}
	host, _, _ := net.SplitHostPort(a.config.Listen)
	if bound := listener.Addr().(*net.TCPAddr); bound.IP.IsUnspecified() {
		name, _ := os.Hostname()
		address.Host = net.JoinHostPort(cmp.Or(name, "localhost"), fmt.Sprint(bound.Port))
	}
	if a.config.UsesTLS() {
		address.Scheme = "https"
		a.certificate, err = a.certificates(host)
		if err != nil {
			return err
		}
		a.listener = tls.NewListener(listener, &tls.Config{GetCertificate: a.certificate, NextProtos: []string{"h2", "http/1.1"}})
	}
	a.url = cmp.Or(a.config.PublicURL, address.String())
	return nil
}

func (a *App) certificates(host string) (certs.Source, error) {
	if set := a.config.TLS; set.CertFile != "" {
		return certs.FromFiles(set.CertFile, set.KeyFile, a.log)
	}
	public, _ := url.Parse(a.config.PublicURL) // the config checked it
	authority, err := certs.OpenAuthority(a.config.StateDir, host, public.Hostname())
	if err != nil {
		return nil, err
	}
	a.caFile, a.ca = authority.File, authority.PEM()
	if authority.Reissued {
		a.log.Warn("this host has a new name or network; clients that come by it need a new copy of the CA", "file", authority.File)
	}
	return authority.Source(), nil
}

func (a *App) openServer() error {
	hashKey, err := optimize.OpenKey(a.db)
	if err != nil {
		return err
	}
	a.guard, err = guard.Open(a.db, hashKey)
	if err != nil {
		return err
	}
	a.gateway = gateway.New(gateway.Deps{
		Log: a.log, Directory: a.directory, Router: a.router, Providers: a.providers, Guard: a.guard, Cache: a.cache, HashKey: hashKey,
		Book: a.book, Ledger: a.ledger, Enforcer: a.enforcer, Lifetime: a.requests, ProviderDrain: a.config.ProviderDrain, MaxWait: a.config.MaxWait,
		Memory: int64(a.config.MaxInFlightMB) << 20, StoredResponses: int64(a.config.StoredResponsesMB) << 20,
		Captures:  a.captures,
		PDFReader: pdftext.Reader{Command: []string{"/proc/self/exe", pdftext.ChildCommand, filepath.Join(a.config.StateDir, "pdfium")}},
	})
	a.fleet.OnSlots(a.gateway.Refill)
	gin.SetMode(gin.ReleaseMode)
	routes := gin.New()
	probe := []string{http.MethodGet, http.MethodHead}
	routes.Match(probe, "/healthz", func(c *gin.Context) { c.Status(http.StatusOK) })
	routes.Match(probe, "/readyz", a.readyz)
	httpapi.Register(routes, a.gateway)
	if err := a.registerWeb(routes); err != nil {
		return err
	}
	a.door = httpapi.NewDoor(routes)
	a.uploads = httpapi.GuardUploads(a.door)
	a.server = &http.Server{
		Handler:           a.uploads,
		BaseContext:       a.baseContext,
		ErrorLog:          logs.ForServer(a.log),
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       10 * time.Minute, // longer than clients keep a connection, so that they close first
		MaxHeaderBytes:    128 << 10,
		HTTP2:             &http.HTTP2Config{WriteByteTimeout: answer.StallLimit},
		// net/http's own answer to "OPTIONS *" would wait for a body with no time limit.
		DisableGeneralOptionsHandler: true,
	}
	return nil
}

func (a *App) readyz(c *gin.Context) {
	if model, ok := a.fleet.Model(a.router.Default()); ok && model.Serving() && a.ledger.Err() == nil {
		c.Status(http.StatusOK)
	} else {
		c.Status(http.StatusServiceUnavailable)
	}
}
