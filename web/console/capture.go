package console

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json/jsontext"

	"launchpad/internal/admin"
	"launchpad/internal/gateway/capture"
	"launchpad/web/ui"
)

const (
	capturesPath = requestsPath + "/captures"
	// turnFile follows a turn's path, for the whole turn as a file.
	turnFile = "/turn.json"
	// shownTurns and shownBytes bound a list of turns, and a text of one turn.
	shownTurns = 200
	shownBytes = 256 << 10
)

var (
	startCaptureForm = ui.Form{Action: "start-capture"}
	deleteTurnsForm  = ui.Form{Action: "delete-turns"}
	deleteTurnForm   = ui.Form{Action: "delete-turn"}

	captureSpans = []ui.Option{
		{Value: "15m", Label: "15 minutes"}, {Value: "1h", Label: "1 hour"}, {Value: "8h", Label: "8 hours"},
		{Value: "24h", Label: "1 day"}, {Value: "3d", Label: "3 days"}, {Value: "7d", Label: "7 days"},
	}
)

func stopCaptureForm(id string) ui.Form { return ui.Form{Action: "stop-capture", Subject: id} }

var capturesActions = map[string]action{
	startCaptureForm.Action: func(v *visit) (outcome, error) {
		window, err := v.service.StartCapture(v.who, admin.NewCapture{Client: v.form("client"), Key: v.form("key"), CaptureTimes: v.captureTimes()})
		return notice("Capturing "+window.Client+".", err)
	},
	stopCaptureForm("").Action: func(v *visit) (outcome, error) {
		return notice("Capture stopped.", v.service.StopCapture(v.who, v.subject()))
	},
	deleteTurnsForm.Action: func(v *visit) (outcome, error) {
		deleted, err := v.service.DeleteCapturedTurns(v.who, v.c.Query("client"))
		return notice("Deleted "+ui.Plural(deleted, "turn")+".", err)
	},
}

var turnActions = map[string]action{
	deleteTurnForm.Action: func(v *visit) (outcome, error) {
		return outcome{next: capturesPath, notice: "Turn deleted."}, v.service.DeleteCapturedTurn(v.who, v.c.Param("id"))
	},
}

func (v *visit) captureTimes() admin.CaptureTimes {
	return admin.CaptureTimes{For: v.form("for"), Keep: v.form("keep")}
}

// registerCaptures adds an administrator's pages, and the route that the Playground's script calls to try a turn again.
func (con *Console) registerCaptures(router *gin.RouterGroup) {
	inside := router.Group("", con.requireSession, con.readForm(maxFormBytes))
	inside.GET(capturesPath, con.show(showCaptures))
	inside.POST(capturesPath, con.act(capturesActions))
	inside.GET(capturesPath+"/:id", con.show(showTurn))
	inside.POST(capturesPath+"/:id", con.act(turnActions))
	router.GET(capturesPath+"/:id"+turnFile, con.requireSessionForFile, func(c *gin.Context) {
		v := visitOf(c)
		v.sendTurn(v.service.CapturedTurn(v.who, c.Param("id")))
	})
	inside.GET(replayPath(":id"), con.show(showReplay))
	inside.POST(playgroundPath+"/replays", scripted(func(v *visit, in struct{ ID, Model string }) error {
		replay, err := v.service.ReplayTurn(v.c.Request.Context(), v.who, in.ID, in.Model)
		if err != nil {
			return err
		}
		receipt, _ := v.service.Receipt(v.who, replay.ID) // A refusal's row may not be written yet, and then no cost is shown.
		return v.fragment(replayResult(in.Model, replay, receipt), gin.H{}, nil)
	}))
}

func turnPath(list, id string) string { return list + "/" + url.PathEscape(id) }

func replayPath(id string) string { return playgroundPath + "/turns/" + id }

func showCaptures(v *visit) (templ.Component, error) {
	list, err := v.service.Captures(v.who, v.c.Query("client"))
	return capturesPage(newReport(v, requestsPath), list), err
}

func showTurn(v *visit) (templ.Component, error) {
	turn, err := v.service.CapturedTurn(v.who, v.c.Param("id"))
	return turnPage(v, turn), err
}

func showReplay(v *visit) (templ.Component, error) {
	turn, err := v.service.CapturedTurn(v.who, v.c.Param("id"))
	return replayPage(v, turn), err
}

// sendTurn answers with a turn as a file, unless there is an err.
func (v *visit) sendTurn(turn capture.Turn, err error) {
	if err != nil {
		v.fail(err)
		return
	}
	v.c.Header("Content-Disposition", `attachment; filename="turn-`+turn.ID+`.json"`)
	v.c.IndentedJSON(http.StatusOK, turn)
}

// shortened returns as much of a text as a page shows, and says so if that is not all.
func shortened(text string) string {
	if len(text) <= shownBytes {
		return text
	}
	return strings.ToValidUTF8(text[:shownBytes], "") + "\n\n[the rest is in the download]"
}

// laidOut indents a body that is JSON. It stops at what a page shows, since deep nesting makes a short text vast.
func laidOut(body capture.Body) string {
	var indented strings.Builder
	decoder := jsontext.NewDecoder(strings.NewReader(body.Text))
	encoder := jsontext.NewEncoder(&indented, jsontext.WithIndent("  "))
	for indented.Len() <= shownBytes {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil || encoder.WriteToken(token) != nil {
			return shortened(body.Text)
		}
	}
	return shortened(indented.String())
}

// splitPrompt parts a conversation into its last few passages, which the answer is to, and all before them.
func splitPrompt(passages []capture.Passage) (earlier, latest []capture.Passage) {
	const (
		shownLatest  = 3
		shownEarlier = 2000
	)
	split := max(0, len(passages)-shownLatest)
	return passages[max(0, split-shownEarlier):split], passages[split:]
}
