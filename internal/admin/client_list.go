package admin

import (
	"slices"
	"strings"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/quota"
)

// ClientFilter picks clients. The zero value picks them all.
type ClientFilter struct {
	Team string
	// Search is a part of a client's name, of its team's, or of the user on one of its keys.
	Search string
}

// ListedClient is a client with the limit that it is nearest to.
type ListedClient struct {
	access.Client
	Allowed access.Allowed     `json:"allowed" doc:"What it may use, by its own settings and its policies together."`
	Limit   *quota.LimitStatus `json:"limit,omitempty" doc:"The most urgent of the limits that bind it: its own, its team's, its keys' and their users', and the appliance's."`
}

// ListClients lists the clients that a filter picks, by name.
func (s *Service) ListClients(who Principal, filter ClientFilter) ([]ListedClient, error) {
	clients, err := s.Clients(who)
	if err != nil {
		return nil, err
	}
	if filter.Team != "" {
		if err := who.may(View, filter.Team); err != nil {
			return nil, err
		}
		if _, err := s.directory.Team(filter.Team); err != nil {
			return nil, problem.Invalid("team", "%v", err)
		}
	}
	statuses, err := s.Statuses(who, s.enforcer.Owners()...)
	if err != nil {
		return nil, err
	}
	now := s.now()
	byOwner := map[string][]*quota.LimitStatus{}
	for i, status := range statuses {
		id := status.Owner.ID()
		byOwner[id] = append(byOwner[id], &statuses[i])
	}
	listed := []ListedClient{}
	for _, client := range clients {
		keys := s.directory.Keys(client.Name)
		if !filter.picks(client, keys) {
			continue
		}
		var binding []*quota.LimitStatus
		for _, owner := range client.LimitOwners(keys, now) {
			binding = append(binding, byOwner[owner.ID()]...)
		}
		allowed := s.directory.Allowed(client.ClientSettings)
		binding = slices.DeleteFunc(binding, func(status *quota.LimitStatus) bool { return !allowed.Reaches(status.Target) })
		row := ListedClient{Client: client, Allowed: allowed}
		if len(binding) > 0 {
			row.Limit = slices.MinFunc(binding, func(a, b *quota.LimitStatus) int { return quota.MostUrgentFirst(a, b, now) })
		}
		listed = append(listed, row)
	}
	return listed, nil
}

func (f ClientFilter) picks(client access.Client, keys []access.Key) bool {
	if f.Team != "" && access.Fold(f.Team) != access.Fold(client.Team) {
		return false
	}
	search := access.Fold(f.Search)
	matches := func(text string) bool { return search == "" || strings.Contains(access.Fold(text), search) }
	return matches(client.Name) || matches(client.Team) || slices.ContainsFunc(keys, func(key access.Key) bool { return matches(key.User) })
}

// DeletedClients names the clients that had keys and were deleted. Their usage is still in the reports.
func (s *Service) DeletedClients(who Principal) ([]string, error) {
	return visible(who, s.directory.DeletedClients(), func(name string) string {
		team, _ := s.directory.LastTeamOf(name)
		return team
	})
}
