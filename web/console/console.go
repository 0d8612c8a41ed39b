// Package console is the administrators' web interface: pages rendered on the
// server from package ui's components.
//
// A page is a view and some actions. Its forms post to its own address, and
// every post is answered with a redirect, so reloading never repeats a change.
package console

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/pricing"
	"launchpad/web/ui"
)

// The bounds of a form's body, which anyone may send to the sign-in page.
const (
	maxFormBytes = 64 << 10
	maxFormTime  = 30 * time.Second
)

// maxUploadBytes bounds the form of someone who has signed in, which may hold a file.
const maxUploadBytes = 4 << 20

// Site is what the pages must know of where they are served.
type Site struct {
	Zone *time.Location
	// PublicURL is where clients reach the daemon. If it is "", that is where the browser did.
	PublicURL string
	// CA is the certificate of the daemon's own CA as PEM, if it uses one.
	CA []byte
	// TLSProxy says that browsers reach the daemon over HTTPS, though it speaks plain HTTP.
	TLSProxy bool
}

func (s Site) isSecure(r *http.Request) bool { return s.TLSProxy || r.TLS != nil }

// Origin is the daemon's address, for handing to the sender of a request or to others.
func (s Site) Origin(r *http.Request) string {
	scheme := "http://"
	if s.isSecure(r) {
		scheme = "https://"
	}
	return cmp.Or(s.PublicURL, scheme+r.Host)
}

// Console serves the pages.
type Console struct {
	service  *admin.Service
	gate     *admin.Gate
	site     Site
	log      *slog.Logger
	origins  http.CrossOriginProtection
	throttle *throttle
	flashes  flashes
	links    keptLinks
	secrets  heldSecrets
}

// New returns the console of a service.
func New(service *admin.Service, gate *admin.Gate, site Site, log *slog.Logger) *Console {
	return &Console{service: service, gate: gate, site: site, log: log, throttle: newThrottle()}
}

// Register adds the routes.
func (con *Console) Register(router *gin.RouterGroup) {
	router.GET(ui.AssetPath+":name", gin.WrapF(ui.ServeAsset))

	open := router.Group("", con.readForm(maxFormBytes))
	open.GET("/sign-in", con.showSignIn)
	open.POST("/sign-in", con.signIn)
	open.GET(pages.Password(":token"), con.showSetPassword)
	open.POST(pages.Password(":token"), con.setPassword)
	open.POST("/sign-out", con.signOut)

	con.registerDeveloper(open)
	con.registerPlayground(router)
	con.registerStatement(router)
	con.registerCaptures(router)
	con.registerOwnCapture(open)

	inside := router.Group("", con.requireSession, con.readForm(maxUploadBytes))
	con.registerSignOn(open, inside)
	page := func(path string, show view, actions map[string]action) {
		inside.GET(path, con.show(show))
		if actions != nil {
			inside.POST(path, con.act(actions))
		}
	}
	page("/", showOverview, nil)
	page(modelsPath, showModels, modelsActions)
	page(modelsPath+"/:name", showModel, modelActions)
	page(gpusPath, showGPUs, gpusActions)
	page(pages.Capacity, showCapacity, capacityActions)
	page(usagePath, showUsage, nil)
	page(requestsPath, showRequests, nil)
	page(requestsPath+"/:id", showReceipt, receiptActions)
	page(conversationsPath, showConversations, nil)
	page(turnsPath, showConversation, nil)
	page(savingsPath, showSavings, nil)
	page("/clients", showClients, clientsActions)
	page("/clients/:name", showClient, clientActions)
	page("/activity", showActivity, nil)
	page(pricingPath, showPricing, nil)
	router.POST(pricingPath, con.requireSession, con.readForm(pricing.MaxFileBytes), con.act(pricingActions))
	page(pages.Routing, showRouting, routingActions)
	page(guardPath, showGuard, guardActions)
	page(pages.Names, showNames, namesActions)
	page(configurationsPath, showConfigurations, configurationsActions())
	page(administratorsPath, showAdministrators, administratorsActions)
	inside.GET(examplePath, showExample)
	inside.GET(raisePreviewPath, showRaisePreview)
	inside.GET(findPath, findRequest)
	inside.GET("/settings", func(c *gin.Context) { c.Redirect(http.StatusSeeOther, pricingPath) })
	inside.GET(ui.AccountPath, con.show(showAccount))
	inside.POST(ui.AccountPath, con.changePassword)

	// A link to a file must have no download attribute, or the browser would save the sign-in page or an error as that file.
	files := router.Group("", con.requireSessionForFile)
	files.GET(catalogPath, exportCatalog)
	files.GET(settingsFilePath, exportSettings)
	files.GET(exportPath, exportUsage)
	files.GET(keyLinksFilePath, downloadKeyLinks)
	files.GET(backupFilesPath+":name", downloadBackup)
}

// NotFound answers a path that has no page.
func (con *Console) NotFound(c *gin.Context) {
	con.visit(c).render(http.StatusNotFound, gateMessage("Page not found", "There is nothing at this address."))
}

// readForm refuses a post that another site made the browser send, and parses the rest.
func (con *Console) readForm(maxBytes int64) gin.HandlerFunc {
	return func(c *gin.Context) {
		if con.origins.Check(c.Request) != nil {
			con.visit(c).render(http.StatusForbidden, gateMessage("Request refused", "It came from another site, so nothing was changed."))
			return
		}
		if c.Request.Method != http.MethodPost {
			return
		}
		c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, maxBytes)
		// Setting the deadline fails only on a closed connection.
		_ = http.NewResponseController(c.Writer).SetReadDeadline(time.Now().Add(maxFormTime))
		err := c.Request.ParseForm()
		if err == nil {
			err = c.Request.ParseMultipartForm(maxBytes)
		}
		if err != nil && !errors.Is(err, http.ErrNotMultipart) {
			con.visit(c).render(http.StatusBadRequest, gateMessage("Request refused", "The form is malformed or over "+ui.Bytes(maxBytes)+", so nothing was changed."))
		}
	}
}
