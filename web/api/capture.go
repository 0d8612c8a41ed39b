package api

import (
	"net/http"

	"launchpad/internal/admin"
	"launchpad/internal/admin/playground"
	"launchpad/internal/gateway/capture"
)

type capturedClient struct {
	Client string `query:"client" minLength:"1" doc:"Left out, it is every client."`
}

type replayRequest struct {
	ID   string `path:"id"`
	Body struct {
		Model string `json:"model,omitempty" doc:"The default model if left out."`
	}
}

type deletedTurns struct {
	Deleted int `json:"deleted"`
}

func (a *api) captures() {
	route(a, operation{"GET /captures", "list-captures", http.StatusOK, admin.View, "List the captures that are on, and the captured turns"},
		func(c call, in *capturedClient) (admin.Captures, error) {
			return a.service.Captures(c.who, in.Client)
		})
	route(a, operation{"POST /captures", "start-capture", http.StatusCreated, admin.Change, "Start to capture a client's turns"},
		func(c call, in *body[admin.NewCapture]) (capture.Window, error) {
			return a.service.StartCapture(c.who, in.Body)
		})
	command(a, operation{"DELETE /captures/{id}", "stop-capture", http.StatusNoContent, admin.Change, "Stop a capture"},
		func(c call, in *identified) error {
			return a.service.StopCapture(c.who, in.ID)
		})
	route(a, operation{"DELETE /captured-turns", "delete-captured-turns", http.StatusOK, admin.Change, "Delete captured turns"},
		func(c call, in *capturedClient) (deletedTurns, error) {
			deleted, err := a.service.DeleteCapturedTurns(c.who, in.Client)
			return deletedTurns{deleted}, err
		})
	route(a, operation{"GET /captured-turns/{id}", "read-captured-turn", http.StatusOK, admin.Change, "Read a captured turn"},
		func(c call, in *identified) (capture.Turn, error) {
			return a.service.CapturedTurn(c.who, in.ID)
		})
	command(a, operation{"DELETE /captured-turns/{id}", "delete-captured-turn", http.StatusNoContent, admin.Change, "Delete a captured turn"},
		func(c call, in *identified) error {
			return a.service.DeleteCapturedTurn(c.who, in.ID)
		})
	route(a, operation{"POST /captured-turns/{id}/replay", "replay-captured-turn", http.StatusOK, admin.Change, "Try a captured turn on a model"},
		func(c call, in *replayRequest) (playground.Replay, error) {
			return a.service.ReplayTurn(c.ctx, c.who, in.ID, in.Body.Model)
		})
}
