package admin

import (
	"errors"
	"slices"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/internal/cli/connect"
	"launchpad/internal/ops/capacity"
	"launchpad/meter"
	"launchpad/quota"
)

// Notices is what everyone who uses the box should be told.
type Notices struct {
	// Unenforced is true while no limit refuses a request.
	Unenforced bool
	// EgressStopped is true while nothing may be sent to any provider.
	EgressStopped bool
}

// Notices reads the two switches that change how every request is treated.
func (s *Service) Notices(who Principal) (Notices, error) {
	if err := who.Check(Connect); err != nil {
		return Notices{}, err
	}
	return Notices{Unenforced: s.enforcer.Policy().Unenforced, EgressStopped: s.providers.Stopped()}, nil
}

// Endpoint says which model an agent should be set up with: the default, unless
// that is not among those allowed. The caller adds the address and the key.
func (s *Service) Endpoint(who Principal, allowed []string) (connect.Endpoint, error) {
	if err := who.Check(Connect); err != nil {
		return connect.Endpoint{}, err
	}
	endpoint := connect.Endpoint{Model: s.defaultModel()}
	if len(allowed) > 0 && !slices.Contains(allowed, endpoint.Model) {
		endpoint.Model = allowed[0]
		endpoint.Pinned = true
	}
	for _, model := range s.models() {
		if model.Name == endpoint.Model {
			endpoint.ContextTokens = model.ContextTokens
		}
		if len(allowed) == 0 || slices.Contains(allowed, model.Name) {
			endpoint.Helpers.Consider(connect.Model{ID: model.Name, Task: string(model.Task), FillsMiddle: model.Infill != ""})
		}
	}
	return endpoint, nil
}

// OwnUsage is what the holder of a client key can see of it.
type OwnUsage struct {
	Key    access.Key
	Client access.ClientSettings
	// Models lists the only models that the key may use. None means all.
	Models []string
	Today  meter.Totals
	// Month is broken down by model.
	Month Usage
	// Limits are those that apply to the key's requests.
	Limits []quota.LimitStatus
	// Queues are the models at which the client's turns wait, or would.
	Queues []capacity.Queue
}

// OwnUsage reports on the client whose key the principal has shown, or on a person's own.
func (s *Service) OwnUsage(who Principal) (OwnUsage, error) {
	caller := who.caller
	if caller == nil {
		return OwnUsage{}, problem.Forbidden("only the holder of a client key has usage of their own")
	}
	key, _ := s.directory.Key(caller.KeyID) // A person who has signed in has shown no key.
	key.Client = caller.Client
	client, clientErr := s.directory.Client(caller.Client)
	today, todayErr := s.usageIn("today", "client", caller.Client)
	month, monthErr := s.usageIn("month", "client", caller.Client, "by", "model")
	limits, limitsErr := s.enforcer.Binding(new(caller.Labels()), caller.Reaches, s.now())
	own := OwnUsage{Key: key, Client: client.ClientSettings, Models: caller.Models(), Today: today.Totals, Month: month, Limits: limits}
	own.Queues = s.capacity.Queues(caller.Client, caller.MayUse, s.now())
	return own, errors.Join(clientErr, todayErr, monthErr, limitsErr)
}
