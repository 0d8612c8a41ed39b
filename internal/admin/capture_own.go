package admin

import (
	"slices"
	"time"

	"golang.org/x/time/rate"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/internal/gateway/capture"
)

// Each action of a key holder adds to the audit log for good, so a client gets a burst of them, and then one at this interval.
const (
	ownActionBurst    = 60
	ownActionInterval = 5 * time.Second
)

var errNoOwnKey = problem.Forbidden("only the holder of a client key has turns of their own")

// actingHolder returns the key that a principal has shown, if its client may act again now.
func (s *Service) actingHolder(who Principal) (*access.Caller, error) {
	if who.caller == nil {
		return nil, errNoOwnKey
	}
	limiter, _ := s.ownCaptureActions.LoadOrStore(who.caller.Client, rate.NewLimiter(rate.Every(ownActionInterval), ownActionBurst))
	if !limiter.(*rate.Limiter).Allow() {
		return nil, problem.Conflict("", "this client has read or changed its capture too often; try again in %s", ownActionInterval)
	}
	return who.caller, nil
}

// holds reports whether a key is the holder's. A person who has signed in names no key, and holds all of their own client's.
func holds(holder *access.Caller, client, key string) bool {
	return client == holder.Client && (key == holder.KeyID || holder.KeyID == "")
}

func (s *Service) isOwnTurn(turn capture.Summary, holder *access.Caller) bool {
	return holds(holder, turn.Client, turn.Key) && !s.outlivedItsClient(turn)
}

// OwnCaptures lists the captures that cover the key that the principal has shown, whoever started them, and that key's turns.
func (s *Service) OwnCaptures(who Principal) (list Captures, err error) {
	holder := who.caller
	if holder == nil {
		return list, errNoOwnKey
	}
	list.Windows = slices.DeleteFunc(s.captures.Windows(s.now()), func(w capture.Window) bool { return !w.Covers(holder) && !holds(holder, w.Client, w.Key) })
	list.Turns = slices.DeleteFunc(s.captures.List(s.now()), func(t capture.Summary) bool { return !s.isOwnTurn(t, holder) })
	if loss := s.captures.LastLoss(); loss != nil && len(list.Windows) > 0 {
		list.LastLoss = &capture.Loss{Time: loss.Time, Cause: "an administrator can see why"}
	}
	return list, nil
}

// StartOwnCapture turns capture on for the key that the principal has shown.
func (s *Service) StartOwnCapture(who Principal, times CaptureTimes) (capture.Window, error) {
	holder, err := s.actingHolder(who)
	if err != nil {
		return capture.Window{}, err
	}
	return s.startCapture(who, capture.Window{Client: holder.Client, Key: holder.KeyID, ByHolder: true}, times)
}

// StopOwnCapture ends the capture that the key's holder started. An administrator's goes on.
func (s *Service) StopOwnCapture(who Principal) error {
	holder, err := s.actingHolder(who)
	if err != nil {
		return err
	}
	err = s.stopCaptures(who, func(w capture.Window) bool { return w.ByHolder && holds(holder, w.Client, w.Key) })
	if _, on := s.captures.TermsFor(holder, s.now()); on && problem.Is(err, problem.KindNotFound) {
		return problem.Conflict("", "this capture was not turned on with this key; an administrator can turn it off")
	}
	return err
}

// OwnCapturedTurn returns a turn of the key that the principal has shown, once the audit log has recorded the reading.
func (s *Service) OwnCapturedTurn(who Principal, id string) (capture.Turn, error) {
	holder, err := s.actingHolder(who)
	if err != nil {
		return capture.Turn{}, err
	}
	summary, err := s.captures.Find(id, s.now())
	if err != nil || !s.isOwnTurn(summary, holder) {
		return capture.Turn{}, capture.ErrNotKept
	}
	return s.readTurn(who, summary)
}

// DeleteOwnCapturedTurns deletes the key's turns that no administrator asked for, and returns their number.
func (s *Service) DeleteOwnCapturedTurns(who Principal) (int, error) {
	holder, err := s.actingHolder(who)
	if err != nil {
		return 0, err
	}
	return s.deleteTurns(who, holder.Client, func(t capture.Summary) bool { return s.isOwnTurn(t, holder) && !t.ByAdmin })
}
