package admin

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/names"
	"launchpad/internal/base/pages"
	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

// raiseRequestTable is keyed by ID. It holds only the latest request for each limit.
const raiseRequestTable store.Table[RaiseRequest] = "raise_requests"

const maxReasonLength = 300

// The states of a request for a raise.
const (
	RaisePending  = "pending"
	RaiseGranted  = "granted"
	RaiseDeclined = "declined"
)

// RaiseRequest is a developer's request for more of one of their own limits.
type RaiseRequest struct {
	ID     string          `json:"id"`
	Client string          `json:"client"`
	Owner  quota.Owner     `json:"owner"`
	Limit  quota.Limit     `json:"limit" doc:"The limit as it was when they asked."`
	By     decimal.Decimal `json:"by" doc:"The amount that they asked to have added, or that was granted."`
	Reason string          `json:"reason"`
	Asked  time.Time       `json:"asked"`

	State     string    `json:"state" enum:"pending,granted,declined"`
	DecidedBy string    `json:"decided_by,omitempty"`
	Decided   time.Time `json:"decided,omitzero" required:"false"`
}

// Summary says what is asked for.
func (r RaiseRequest) Summary() string {
	return r.Limit.Dimension.Format(r.By) + " more on the " + r.Limit.Describe(r.Asked)
}

// CanAskToRaise reports whether a limit that binds a developer is one for which they can ask a raise: one that is theirs alone.
func CanAskToRaise(owner quota.Owner) bool {
	return owner.Scope == quota.Client || owner.Scope == quota.User || owner.Scope == quota.Key
}

// AskForRaise asks those who set one of the principal's own limits to add to it. It replaces an earlier request for that limit.
func (s *Service) AskForRaise(who Principal, owner quota.Owner, selector LimitSelector, amount, reason string) error {
	own, err := s.OwnUsage(who)
	if err != nil {
		return err
	}
	var limits []quota.Limit
	for _, status := range own.Limits {
		if status.Owner == owner && CanAskToRaise(owner) {
			limits = append(limits, status.Limit)
		}
	}
	at, err := s.pickLimit(limits, selector)
	if err != nil {
		return err
	}
	request := RaiseRequest{
		ID: "raise_" + strings.ToLower(rand.Text()[:12]), Client: who.caller.Client, Owner: owner, Limit: limits[at],
		Reason: names.Tidy(strings.ToValidUTF8(reason, "")), Asked: s.now(), State: RaisePending,
	}
	request.Limit.Raise = nil
	request.By, err = parseRaise(request.Limit, amount)
	if err != nil {
		return err
	}
	if utf8.RuneCountInString(request.Reason) > maxReasonLength {
		return problem.Invalid("reason", "is longer than %d characters", maxReasonLength)
	}
	wasWaiting, err := s.replaceRaiseRequest(who, request)
	if err != nil || wasWaiting {
		return err // Asking again sends no second alert.
	}
	// The reason is left out, so that nobody can put their own words into a team's channel.
	message := fmt.Sprintf("%s asks for %s.", request.Client, request.Summary())
	return s.alerts.Announce(s.teamThatSetsLimitsOf(owner), "raise.requested", message, pages.RaiseRequests)
}

// replaceRaiseRequest stores a request, and reports whether one for the same limit was still waiting.
func (s *Service) replaceRaiseRequest(who Principal, request RaiseRequest) (wasWaiting bool, err error) {
	err = s.apply(who, func(change *setting.Change) error {
		earlier, err := s.raiseRequests()
		if err != nil {
			return err
		}
		for _, old := range earlier {
			if old.Owner == request.Owner && old.Limit.Same(&request.Limit) {
				wasWaiting = old.State == RaisePending
				change.Write(func(tx *store.Tx) error { return raiseRequestTable.Delete(tx, old.ID) })
			}
		}
		saveRaiseRequest(change, "raise.request", request)
		return nil
	})
	return wasWaiting, err
}

func saveRaiseRequest(change *setting.Change, action string, request RaiseRequest) {
	change.Log(action, request.Client, request.Summary())
	change.Write(func(tx *store.Tx) error { return raiseRequestTable.Put(tx, request.ID, request) })
}

// raiseRequests lists the requests, those that wait first, and then the newest first.
func (s *Service) raiseRequests() ([]RaiseRequest, error) {
	stored, err := raiseRequestTable.Load(s.db)
	newestFirst := slices.SortedFunc(maps.Values(stored), func(a, b RaiseRequest) int { return b.Asked.Compare(a.Asked) })
	waiting := []RaiseRequest{}
	var decided []RaiseRequest
	for _, request := range newestFirst {
		client, missing := s.directory.Client(request.Client)
		switch {
		case missing != nil || client.Offboarded() || client.Created.After(request.Asked):
		case request.State == RaisePending:
			waiting = append(waiting, request)
		default:
			decided = append(decided, request)
		}
	}
	return append(waiting, decided...), err
}

// OwnRaiseRequests lists the latest request for each limit of the principal's own client.
func (s *Service) OwnRaiseRequests(who Principal) ([]RaiseRequest, error) {
	if who.caller == nil {
		return nil, problem.Forbidden("only a developer has requests of their own")
	}
	requests, err := s.raiseRequests()
	return slices.DeleteFunc(requests, func(r RaiseRequest) bool { return r.Client != who.caller.Client }), err
}

// RaiseRequests lists the requests on the limits that the principal's teams set, those that wait first.
func (s *Service) RaiseRequests(who Principal) ([]RaiseRequest, error) {
	requests, err := s.raiseRequests()
	if err != nil {
		return nil, err
	}
	return visible(who, requests, func(r RaiseRequest) string { return s.teamThatSetsLimitsOf(r.Owner) })
}

// GrantRaise raises the limit as RaiseLimit does. A blank amount is the one that was asked for.
func (s *Service) GrantRaise(who Principal, id, amount, until string) error {
	return s.decideRaise(who, id, func(change *setting.Change, request RaiseRequest) (err error) {
		if strings.TrimSpace(amount) == "" {
			amount = request.By.String()
		}
		request.By, err = parseRaise(request.Limit, amount)
		if err != nil {
			return err
		}
		request.State = RaiseGranted
		saveRaiseRequest(change, "raise.grant", request)
		return s.stageLimits(change, who, setting.Any, request.Owner, s.raising(SelectorOf(request.Limit), amount, until))
	})
}

// DeclineRaise turns a request down.
func (s *Service) DeclineRaise(who Principal, id string) error {
	return s.decideRaise(who, id, func(change *setting.Change, request RaiseRequest) error {
		request.State = RaiseDeclined
		saveRaiseRequest(change, "raise.decline", request)
		return nil
	})
}

func (s *Service) decideRaise(who Principal, id string, decide func(*setting.Change, RaiseRequest) error) error {
	return s.apply(who, func(change *setting.Change) error {
		requests, err := raiseRequestTable.Load(s.db)
		if err != nil {
			return err
		}
		request, found := requests[id]
		if err := who.may(Change, s.teamThatSetsLimitsOf(request.Owner)); err != nil {
			return err
		}
		if !found {
			return problem.NotFound("there is no such request; its developer may have asked again since")
		}
		if request.State != RaisePending {
			return problem.Conflict("", "%s has %s this request already", request.DecidedBy, request.State)
		}
		request.DecidedBy = who.name
		request.Decided = s.now()
		return decide(change, request)
	})
}
