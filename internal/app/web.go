package app

import (
	"time"

	"github.com/gin-gonic/gin"

	"launchpad/internal/admin"
	"launchpad/internal/admin/playground"
	"launchpad/web"
)

// registerWeb adds the console and the admin API.
func (a *App) registerWeb(routes *gin.Engine) {
	w := web.New(web.Deps{
		Log: a.log, Directory: a.directory, Ledger: a.ledger, Book: a.book, Enforcer: a.keeper, Router: a.router, Cache: a.cache,
		Providers: a.providers, Registry: a.registry,
		Models: a.models, DefaultModel: a.router.Default, GPUs: a.gpus.Snapshot,
		TryRouting: a.gateway.Try,
		Energy:     a.energy,
		Playground: &playground.Playground{Gateway: a.gateway},
		Alerts:     a.alerts,
		Backups:    a.backups, Metrics: a.openMetrics(), Examine: a.examine, Version: Version, Started: time.Now(), StateDir: a.config.StateDir,
		Zone: a.config.Zone, URL: a.url, CA: a.ca, PublicURL: a.config.PublicURL, AdminToken: a.config.AdminToken, TLSProxy: a.config.TLS.BehindProxy,
	})
	w.Register(routes)
	a.background(w.KeepLedger)
	routes.NoRoute(func(c *gin.Context) {
		if !a.gateway.NoRoute(c) {
			w.NotFound(c)
		}
	})
}

func (a *App) models() []admin.Model {
	models := []admin.Model{}
	for _, model := range a.fleet.Models() {
		models = append(models, admin.Model{Status: model.Status(), Waiting: a.gateway.Waiting(model.Name())})
	}
	return models
}
