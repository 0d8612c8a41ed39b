package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/admin/playground"
	"launchpad/internal/base/problem"
	"launchpad/internal/base/words"
	"launchpad/internal/gateway/capture"
	"launchpad/internal/store/setting"
)

// CaptureTimes is how long a capture lasts, as a person types it.
type CaptureTimes struct {
	For  string `json:"for,omitempty" doc:"How long to capture, such as 30m or 2d. The default is 1h, and the most is 7d."`
	Keep string `json:"keep,omitempty" doc:"How long to keep each turn. The default is 24h, and the most is 7d."`
}

// NewCapture says whose turns to capture.
type NewCapture struct {
	Client string `json:"client"`
	Key    string `json:"key,omitempty" doc:"The ID of one of the client's keys. Left out, all of its keys are captured."`
	CaptureTimes
}

// Captures is what is being captured, and what has been.
type Captures struct {
	Windows  []capture.Window  `json:"on" doc:"The captures that are on."`
	Turns    []capture.Summary `json:"turns" doc:"The newest first."`
	LastLoss *capture.Loss     `json:"last_loss,omitempty" doc:"Set if the latest turn could not be saved."`
}

// Captures lists the captures of one client, or with "" of all. It shows no prompt and no answer.
func (s *Service) Captures(who Principal, client string) (list Captures, err error) {
	if err := who.Check(View); err != nil {
		return list, err
	}
	hidden := func(name, team string) bool {
		return !who.covers(team) || client != "" && !strings.EqualFold(name, client)
	}
	list.Windows = slices.DeleteFunc(s.captures.Windows(s.now()), func(w capture.Window) bool { return hidden(w.Client, s.teamOfClient(w.Client)) })
	list.Turns = slices.DeleteFunc(s.captures.List(s.now()), func(t capture.Summary) bool { return hidden(t.Client, t.Team) })
	list.LastLoss = s.captures.LastLoss()
	return list, nil
}

// CanReadTurn reports whether a request's turn is kept, and the principal may read it.
func (s *Service) CanReadTurn(who Principal, id string) (bool, error) {
	if err := who.Check(View); err != nil {
		return false, err
	}
	_, err := s.captures.Find(id, s.now())
	return err == nil && who.may(Change, wholeAppliance) == nil, nil
}

// StartCapture turns capture on for a client or for one of its keys.
func (s *Service) StartCapture(who Principal, typed NewCapture) (capture.Window, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return capture.Window{}, err
	}
	client, err := s.directory.Client(typed.Client)
	if err != nil {
		return capture.Window{}, problem.Invalid("client", "%v", err)
	}
	window := capture.Window{Client: client.Name}
	if typed.Key != "" {
		key, err := s.directory.Key(strings.TrimSpace(typed.Key))
		if err != nil || key.Client != client.Name {
			return capture.Window{}, problem.Invalid("key", "is not the ID of a key of %s", client.Name)
		}
		window.Key = key.ID
	}
	return s.startCapture(who, window, typed.CaptureTimes)
}

func (s *Service) startCapture(who Principal, window capture.Window, times CaptureTimes) (capture.Window, error) {
	length, err := parseCaptureSpan("for", times.For, "1h")
	if err != nil {
		return capture.Window{}, err
	}
	keep, err := parseCaptureSpan("keep", times.Keep, "24h")
	if err != nil {
		return capture.Window{}, err
	}
	window.By = who.name
	window.Until = s.now().Add(length).UTC().Truncate(time.Millisecond)
	window.KeepSeconds = int64(keep / time.Second)
	err = s.apply(who, func(change *setting.Change) (err error) {
		window, err = s.captures.Start(change, window, s.now())
		change.Log("capture.start", window.Client, fmt.Sprintf("%s, for %s; each turn is kept for %s", capturedKeys(window), length, keep))
		return err
	})
	return window, err
}

func parseCaptureSpan(field, typed, byDefault string) (time.Duration, error) {
	span, ok := parseSpan(cmp.Or(strings.TrimSpace(typed), byDefault))
	if !ok || span < time.Second || span > capture.Longest {
		return 0, problem.Invalid(field, "must be a span from 1s to 7d, such as 30m or 2h")
	}
	return span, nil
}

func capturedKeys(w capture.Window) string {
	if w.Key == "" {
		return "all keys"
	}
	return "the key " + w.Key
}

// StopCapture ends the capture with an ID. Its turns stay until they expire.
func (s *Service) StopCapture(who Principal, id string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.stopCaptures(who, func(w capture.Window) bool { return w.ID == id })
}

func (s *Service) stopCaptures(who Principal, matches func(capture.Window) bool) error {
	return s.apply(who, func(change *setting.Change) error {
		stopped, err := s.captures.Stop(change, matches, s.now())
		for _, window := range stopped {
			change.Log("capture.stop", window.Client, capturedKeys(window))
		}
		return err
	})
}

// CapturedTurn returns a request's whole turn, once the audit log has recorded the reading.
func (s *Service) CapturedTurn(who Principal, id string) (capture.Turn, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return capture.Turn{}, err
	}
	summary, err := s.captures.Find(id, s.now())
	if err != nil {
		return capture.Turn{}, err
	}
	return s.readTurn(who, summary)
}

// readTurn returns nothing that the audit log could not record.
func (s *Service) readTurn(who Principal, summary capture.Summary) (capture.Turn, error) {
	turn, err := s.captures.Read(summary)
	if err == nil {
		err = s.logAction(who, "capture.read", summary.Client, "the request "+summary.ID)
	}
	if err != nil {
		return capture.Turn{}, err
	}
	return turn, nil
}

// ReplayTurn sends a captured turn to a model, or with "" to the default one, as the Playground's traffic.
func (s *Service) ReplayTurn(ctx context.Context, who Principal, id, model string) (playground.Replay, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return playground.Replay{}, err
	}
	summary, err := s.captures.Find(id, s.now())
	if err != nil {
		return playground.Replay{}, err
	}
	turn, err := s.captures.Read(summary)
	if err != nil {
		return playground.Replay{}, err
	}
	model = cmp.Or(strings.TrimSpace(model), s.defaultModel())
	send, err := s.playground.PrepareReplay(who.name, turn, s.ownerOfTurn(summary), model)
	if err != nil {
		return playground.Replay{}, err
	}
	if err := s.logAction(who, "capture.replay", turn.Client, fmt.Sprintf("the request %s, on %.200s", turn.ID, model)); err != nil {
		return playground.Replay{}, err
	}
	return send(ctx), nil
}

// ownerOfTurn returns the rights of a turn's client. One that has been deleted may reach no provider.
func (s *Service) ownerOfTurn(turn capture.Summary) *access.Caller {
	owner, err := s.directory.StandIn(turn.Client)
	if err != nil || s.outlivedItsClient(turn) {
		return &access.Caller{}
	}
	return owner
}

// outlivedItsClient reports whether a turn's client has been deleted, even if another has its name now.
func (s *Service) outlivedItsClient(turn capture.Summary) bool {
	client, err := s.directory.Client(turn.Client)
	return err != nil || turn.Time.Before(client.Created)
}

// DeleteCapturedTurn deletes one turn before it expires.
func (s *Service) DeleteCapturedTurn(who Principal, id string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	summary, err := s.captures.Find(id, s.now())
	if err == nil {
		_, err = s.deleteTurns(who, summary.Client, func(t capture.Summary) bool { return t.ID == summary.ID })
	}
	return err
}

// DeleteCapturedTurns deletes the turns of one client, or with "" of all, and returns their number.
func (s *Service) DeleteCapturedTurns(who Principal, client string) (int, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return 0, err
	}
	return s.deleteTurns(who, cmp.Or(client, "all clients"), func(t capture.Summary) bool { return client == "" || strings.EqualFold(t.Client, client) })
}

func (s *Service) deleteTurns(who Principal, whose string, matches func(capture.Summary) bool) (int, error) {
	deleted, err := s.captures.Delete(matches)
	if deleted > 0 {
		s.noteAction(who, "capture.delete", whose, words.Plural(deleted, "turn"))
	}
	return deleted, err
}
