// Package admin is what a person may do with the daemon. The console, the admin
// API and the command line all call it, and reach nothing past it.
//
// A Gate turns a credential into a Principal. Every exported method of Service
// takes one, and first asks whether it has the right (see principal.go) over the
// team that the subject belongs to (see belonging.go). Unexported methods do not ask.
//
// A method that changes something does so in one setting.Change, with its event
// for the audit log. If it takes seen, that is the revision which the editor saw, or setting.Any.
package admin

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"launchpad/engine/deploy"
	"launchpad/gpu"
	"launchpad/gpu/energy"
	"launchpad/internal/access"
	"launchpad/internal/access/sso"
	"launchpad/internal/admin/playground"
	"launchpad/internal/gateway"
	"launchpad/internal/gateway/cache"
	"launchpad/internal/gateway/capture"
	"launchpad/internal/guard"
	"launchpad/internal/ops/alerts"
	"launchpad/internal/ops/capacity"
	"launchpad/internal/ops/capacity/bench"
	"launchpad/internal/ops/health"
	"launchpad/internal/ops/incident"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/internal/store"
	"launchpad/internal/store/backup"
	"launchpad/internal/store/setting"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

// Deps is the parts of the running daemon that a Service works on.
type Deps struct {
	Log        *slog.Logger
	DB         *store.DB
	Directory  *access.Directory
	SignOn     *sso.Provider
	Ledger     *meter.Ledger
	Book       *pricing.Book
	Enforcer   *quota.Enforcer
	Alerts     *alerts.Watcher
	Incidents  *incident.History
	Providers  *provider.Registry
	Router     *route.Router
	Guard      *guard.Guard
	Cache      *cache.Cache
	Captures   *capture.Store
	Backups    *backup.Manager
	Registry   *deploy.Registry
	Energy     *energy.Meter
	Playground *playground.Playground
	Capacity   *capacity.Monitor
	Benchmarks *bench.Runner
	Metrics    http.Handler

	// Models lists the served models, in the order in which to show them.
	Models       func() []Model
	DefaultModel func() string
	TryRouting   func(context.Context, gateway.Trial) (gateway.Verdict, error)
	GPUs         func() gpu.Snapshot
	HealthBox    func() health.Box
	Upgrade      func() (Upgraded, error)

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
	db         *store.DB
	directory  *access.Directory
	signOn     *sso.Provider
	ledger     *meter.Ledger
	book       *pricing.Book
	enforcer   *quota.Enforcer
	alerts     *alerts.Watcher
	incidents  *incident.History
	providers  *provider.Registry
	router     *route.Router
	guard      *guard.Guard
	cache      *cache.Cache
	captures   *capture.Store
	backups    *backup.Manager
	registry   *deploy.Registry
	energy     *energy.Meter
	playground *playground.Playground
	capacity   *capacity.Monitor
	benchmarks *bench.Runner
	metrics    http.Handler

	models       func() []Model
	defaultModel func() string
	tryRouting   func(context.Context, gateway.Trial) (gateway.Verdict, error)
	gpus         func() gpu.Snapshot
	healthBox    func() health.Box
	upgrade      func() (Upgraded, error)

	version  string
	started  time.Time
	stateDir string
	zone     *time.Location
	url      string
	ca       []byte

	devices sso.Devices
	// confirming holds the calls that ask the identity provider about a person, by the person's ID.
	confirming singleflight.Group

	// ownCaptureActions holds a *rate.Limiter for each client whose key's holder has used capture.
	ownCaptureActions sync.Map
	// daysRead remembers past days' usage for the recommendations, by the day of the year.
	daysRead [3 * adviceDays]atomic.Pointer[dayOfCacheUse]
}

// New returns the service of a daemon.
func New(deps Deps) *Service {
	return &Service{
		log:          deps.Log,
		db:           deps.DB,
		directory:    deps.Directory,
		signOn:       deps.SignOn,
		ledger:       deps.Ledger,
		book:         deps.Book,
		enforcer:     deps.Enforcer,
		alerts:       deps.Alerts,
		incidents:    deps.Incidents,
		providers:    deps.Providers,
		router:       deps.Router,
		guard:        deps.Guard,
		cache:        deps.Cache,
		captures:     deps.Captures,
		backups:      deps.Backups,
		registry:     deps.Registry,
		energy:       deps.Energy,
		playground:   deps.Playground,
		capacity:     deps.Capacity,
		benchmarks:   deps.Benchmarks,
		metrics:      deps.Metrics,
		models:       deps.Models,
		defaultModel: deps.DefaultModel,
		tryRouting:   deps.TryRouting,
		gpus:         deps.GPUs,
		healthBox:    deps.HealthBox,
		upgrade:      deps.Upgrade,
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

// apply stores what prepare changes and logs in one transaction. See setting.Apply.
func (s *Service) apply(who Principal, prepare func(*setting.Change) error) error {
	return setting.Apply(s.db, who.name, prepare)
}

// logAction records an action that stores nothing else.
func (s *Service) logAction(who Principal, action, target, detail string) error {
	return s.apply(who, func(change *setting.Change) error {
		change.Log(action, target, detail)
		return nil
	})
}

// noteAction is logAction for what has happened whether or not it can be logged.
// A store that takes no writes, for one, is the store most in need of a backup.
func (s *Service) noteAction(who Principal, action, target, detail string) {
	if err := s.logAction(who, action, target, detail); err != nil {
		s.log.Warn("the audit log missed an event", "by", who.name, "action", action, "error", err)
	}
}
