// Package admin is what an administrator can do, with no HTTP in it. The
// console and the admin API both call it, so they cannot differ.
//
// What internal/access already does whole and audits, they call there. A method
// that changes something takes the actor as by, and leaves an audit event.
package admin

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"launchpad/engine/deploy"
	"launchpad/gpu"
	"launchpad/gpu/energy"
	"launchpad/internal/access"
	"launchpad/internal/admin/playground"
	"launchpad/internal/gateway"
	"launchpad/internal/gateway/cache"
	"launchpad/internal/ops/alerts"
	"launchpad/internal/ops/doctor"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/internal/store/backup"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

// Deps is the running daemon, as an administrator sees it.
type Deps struct {
	Log       *slog.Logger
	Directory *access.Directory
	Ledger    *meter.Ledger
	Book      *pricing.Book
	Enforcer  *quota.Enforcer
	Alerts    *alerts.Watcher
	Providers *provider.Registry
	Router    *route.Router
	Cache     *cache.Cache
	Backups   *backup.Manager

	Registry     *deploy.Registry
	Models       func() []Model // the served models, in the order in which to show them
	DefaultModel func() string
	TryRouting   func(context.Context, gateway.Trial) (gateway.Verdict, error)
	GPUs         func() gpu.Snapshot
	Energy       *energy.Meter

	Playground *playground.Playground
	Metrics    http.Handler
	Examine    func(context.Context) doctor.Report
	Version    string
	Started    time.Time
	StateDir   string

	Zone *time.Location
	// PublicURL is where clients reach us. If "", it is where the browser did.
	PublicURL string
	// URL is PublicURL, or else our best guess at it, for when no browser is asking.
	URL string
	// CA is our own CA's certificate as PEM, if we use one.
	CA []byte
	// AdminToken, if set, is a bearer token for the admin API.
	AdminToken string
	// TLSProxy says that browsers reach us over HTTPS, though we speak plain HTTP.
	TLSProxy bool
}

// Service carries out administrators' requests.
type Service struct {
	Deps

	daysRead  [3 * adviceDays]atomic.Pointer[dayRead] // by the day of the year
	repricing sync.Mutex                              // makes a check and a change one step, for prices, baselines, cost figures and retention
	granting  sync.Mutex                              // keeps a client from being granted a provider that is being removed
}

// Now is the current time in the configured zone.
func (s *Service) Now() time.Time { return time.Now().In(s.Zone) }

// audit logs a change that was made outside the directory.
func (s *Service) audit(by, action, target, from, to string) error {
	return s.Directory.Record(access.Event{Actor: by, Action: action, Target: target, Detail: from + " → " + to})
}

// PasswordPath is the console's page for a password link's token.
func PasswordPath(token string) string { return "/password/" + token }
