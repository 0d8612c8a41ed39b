package gateway

import (
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"launchpad/engine"
)

// modelEntry has the fields of both Anthropic's and OpenAI's model objects, so one list suits both SDKs.
type modelEntry struct {
	ID             string    `json:"id"`
	Object         string    `json:"object"`
	Type           string    `json:"type"`
	DisplayName    string    `json:"display_name"`
	OwnedBy        string    `json:"owned_by"`
	Created        int64     `json:"created"`
	CreatedAt      time.Time `json:"created_at"`
	MaxInputTokens int64     `json:"max_input_tokens,omitempty"`
}

func describe(model *engine.Model) modelEntry {
	status := model.Status()
	return modelEntry{
		ID: model.Name(), Object: "model", Type: "model", DisplayName: model.Name(), OwnedBy: "launchpad",
		Created: status.Since.Unix(), CreatedAt: status.Since.UTC().Truncate(time.Second), MaxInputTokens: status.ContextTokens,
	}
}

func (g *Gateway) listModels(c *gin.Context, in Incoming) error {
	entries := []modelEntry{}
	for _, model := range g.Router.Models(in.Caller) {
		entries = append(entries, describe(model))
	}
	page := gin.H{"object": "list", "data": entries, "has_more": false, "first_id": nil, "last_id": nil}
	if len(entries) > 0 {
		page["first_id"], page["last_id"] = entries[0].ID, entries[len(entries)-1].ID
	}
	c.JSON(http.StatusOK, page)
	return nil
}

func (g *Gateway) showModel(c *gin.Context, in Incoming) error {
	name := strings.TrimPrefix(c.Param("name"), "/")
	if name == "" {
		return g.listModels(c, in)
	}
	target, err := g.Router.Resolve(in.Caller, name)
	if err != nil {
		return err
	}
	c.JSON(http.StatusOK, describe(target.Model))
	return nil
}
