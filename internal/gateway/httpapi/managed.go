package httpapi

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"launchpad/internal/cli/connect"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway"
)

// maxTelemetryBytes bounds what is read of a report that is thrown away.
const maxTelemetryBytes = 1 << 20

// registerManaged adds what Claude Code asks of a gateway that it has signed in to, besides the models' routes.
func (a api) registerManaged(routes gin.IRouter) {
	routes.GET("/managed/settings", a.get(a.showManagedSettings))
	for _, signal := range []string{"metrics", "logs", "traces"} {
		routes.POST("/v1/"+signal, a.get(discardTelemetry))
	}
}

// showManagedSettings gives Claude Code the set-up that launchpad connect would write for this caller now.
func (a api) showManagedSettings(c *gin.Context, in gateway.Incoming) error {
	settings, err := connect.ManagedSettings(callerCatalog{a.gateway, in})
	if err != nil {
		return err
	}
	checksum := fmt.Sprintf("sha256:%x", sha256.Sum256(settings))
	c.Header("ETag", strconv.Quote(checksum))
	c.Header("Cache-Control", "private, no-cache")
	if c.GetHeader("If-None-Match") == strconv.Quote(checksum) {
		c.Status(http.StatusNotModified)
		return nil
	}
	c.JSON(http.StatusOK, gin.H{"uuid": checksum, "checksum": checksum, "settings": json.RawMessage(settings)})
	return nil
}

// callerCatalog answers as /v1/models would for one caller.
type callerCatalog struct {
	gateway *gateway.Gateway
	in      gateway.Incoming
}

func (c callerCatalog) List() ([]connect.Model, error) {
	var list struct{ Data []connect.Model }
	err := json.Unmarshal(dialect.AppendModels(nil, c.gateway.Models(c.in)), &list)
	return list.Data, err
}

func (c callerCatalog) Resolve(name string) (model connect.Model, err error) {
	described, err := c.gateway.Model(c.in, name)
	if err != nil {
		return model, err
	}
	err = json.Unmarshal(dialect.AppendModel(nil, described), &model)
	return model, err
}

// discardTelemetry accepts the reports that Claude Code sends to its gateway, since it logs an error for each that is refused.
func discardTelemetry(c *gin.Context, _ gateway.Incoming) error {
	_, _ = io.CopyN(io.Discard, c.Request.Body, maxTelemetryBytes) // A report that is cut short is no loss.
	c.Status(http.StatusOK)
	return nil
}
