package app

import (
	"context"
	"time"

	"github.com/gin-gonic/gin"

	"launchpad/internal/access/sso"
	"launchpad/internal/admin"
	"launchpad/internal/admin/playground"
	"launchpad/internal/gateway/httpapi"
	"launchpad/internal/gateway/stage/optimize"
	"launchpad/web"
	"launchpad/web/console"
)

// registerWeb adds the console and the admin API.
func (a *App) registerWeb(routes *gin.Engine) error {
	service, err := a.openAdmin()
	if err != nil {
		return err
	}
	w := web.New(web.Deps{
		Service: service,
		Gate:    admin.NewGate(a.directory, a.config.AdminToken),
		Log:     a.log,
		URL:     a.url,
		Site:    console.Site{Zone: a.config.Zone, PublicURL: a.config.PublicURL, CA: a.ca, TLSProxy: a.config.TLS.BehindProxy},
	})
	w.Register(routes)
	routes.NoRoute(func(c *gin.Context) {
		if !httpapi.NoRoute(c) {
			w.NotFound(c)
		}
	})
	return nil
}

func (a *App) openAdmin() (*admin.Service, error) {
	hashKey, err := optimize.OpenKey(a.db)
	if err != nil {
		return nil, err
	}
	a.openCapacity()
	a.openTraces()
	signOn, err := sso.Open(a.db, a.providers)
	if err != nil {
		return nil, err
	}
	service := admin.New(admin.Deps{
		Log:        a.log,
		DB:         a.db,
		Directory:  a.directory,
		SignOn:     signOn,
		Ledger:     a.ledger,
		Book:       a.book,
		Enforcer:   a.enforcer,
		Alerts:     a.alerts,
		Incidents:  a.incidents,
		Providers:  a.providers,
		Router:     a.router,
		Guard:      a.guard,
		Cache:      a.cache,
		Captures:   a.captures,
		Backups:    a.backups,
		Registry:   a.registry,
		Energy:     a.energy,
		Playground: playground.New(a.gateway, a.router, hashKey),
		Capacity:   a.capacity,
		Benchmarks: a.openBenchmarks(),
		Metrics:    a.openMetrics(),

		Models:       a.models,
		DefaultModel: a.router.Default,
		TryRouting:   a.gateway.Try,
		GPUs:         a.gpus.Snapshot,
		HealthBox:    a.healthBox,
		Upgrade:      a.Upgrade,

		Version:  Version,
		Started:  time.Now(),
		StateDir: a.config.StateDir,
		Zone:     a.config.Zone,
		URL:      a.url,
		CA:       a.ca,
	})
	a.background(func(ctx context.Context) { admin.KeepLedger(ctx, service) })
	a.background(admin.NewSignOn(service).KeepConfirming)
	a.background(a.watchHealth)
	a.background(func(ctx context.Context) { a.incidents.Run(ctx, a.statuses) })
	return service, nil
}

func (a *App) models() []admin.Model {
	models := []admin.Model{}
	for _, model := range a.fleet.Models() {
		models = append(models, admin.Model{Status: model.Status(), Waiting: a.gateway.Waiting(model.Name())})
	}
	return models
}
