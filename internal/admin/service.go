// Package admin is what a person may do with the daemon. The console, the admin
// API and the command line all call it, and reach nothing past it.
//
// A Gate turns a credential into a Principal. Every exported method of Service
// takes one, and first asks whether it has the right (see principal.go) over the
// team that the subject belongs to (see belonging.go). Unexported methods do not ask.
// A method that changes something leaves an event in the audit log.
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
	"launchpad/internal/ops/health"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/internal/store/backup"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

// Deps is the parts of the running daemon that a Service works on.
type Deps struct {
	Log        *slog.Logger
	Directory  *access.Directory
	Ledger     *meter.Ledger
	Book       *pricing.Book
	Enforcer   *quota.Enforcer
	Alerts     *alerts.Watcher
	Providers  *provider.Registry
	Router     *route.Router
	Cache      *cache.Cache
	Backups    *backup.Manager
	Registry   *deploy.Registry
	Energy     *energy.Meter
	Playground *playground.Playground
	Metrics    http.Handler

	// Models lists the served models, in the order in which to show them.
	Models       func() []Model
	DefaultModel func() string
	TryRouting   func(context.Context, gateway.Trial) (gateway.Verdict, error)
	GPUs         func() gpu.Snapshot
	HealthBox    func() health.Box

	Version  string
	Started  time.Time
	StateDir string
	Zone     *time.Location
	// URL is where clients reach the daemon.
	URL string
	// CA is the certificate of the daemon's own CA as PEM, if it uses one.
	CA []byte
}

// Service carries out the operations.
type Service struct {
	log        *slog.Logger
	directory  *access.Directory
	ledger     *meter.Ledger
	book       *pricing.Book
	enforcer   *quota.Enforcer
	alerts     *alerts.Watcher
	providers  *provider.Registry
	router     *route.Router
	cache      *cache.Cache
	backups    *backup.Manager
	registry   *deploy.Registry
	energy     *energy.Meter
	playground *playground.Playground
	metrics    http.Handler

	models       func() []Model
	defaultModel func() string
	tryRouting   func(context.Context, gateway.Trial) (gateway.Verdict, error)
	gpus         func() gpu.Snapshot
	healthBox    func() health.Box

	version  string
	started  time.Time
	stateDir string
	zone     *time.Location
	url      string
	ca       []byte

	// daysRead remembers past days' usage for the recommendations, by the day of the year.
	daysRead [3 * adviceDays]atomic.Pointer[dayRead]
	// repricing makes a check and a change one step, for prices, baselines, cost figures and retention.
	repricing sync.Mutex
	// granting keeps a client from being granted a provider that is being removed.
	granting sync.Mutex
}

// New returns the service of a daemon.
func New(deps Deps) *Service {
	return &Service{
		log:          deps.Log,
		directory:    deps.Directory,
		ledger:       deps.Ledger,
		book:         deps.Book,
		enforcer:     deps.Enforcer,
		alerts:       deps.Alerts,
		providers:    deps.Providers,
		router:       deps.Router,
		cache:        deps.Cache,
		backups:      deps.Backups,
		registry:     deps.Registry,
		energy:       deps.Energy,
		playground:   deps.Playground,
		metrics:      deps.Metrics,
		models:       deps.Models,
		defaultModel: deps.DefaultModel,
		tryRouting:   deps.TryRouting,
		gpus:         deps.GPUs,
		healthBox:    deps.HealthBox,
		version:      deps.Version,
		started:      deps.Started,
		stateDir:     deps.StateDir,
		zone:         deps.Zone,
		url:          deps.URL,
		ca:           deps.CA,
	}
}

// now is the current time in the configured zone.
func (s *Service) now() time.Time { return time.Now().In(s.zone) }

// audit logs a change that was made outside the directory.
func (s *Service) audit(who Principal, action, target, from, to string) error {
	return s.directory.Record(access.Event{Actor: who.name, Action: action, Target: target, Detail: from + " → " + to})
}
