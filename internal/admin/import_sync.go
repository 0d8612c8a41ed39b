package admin

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"launchpad/internal/access"
	"launchpad/internal/admin/roster"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/audit"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

// maxCasualLeavers is how many leavers a sync takes whatever their share. More than that must be at most half of the roster.
const maxCasualLeavers = 10

// ImportLeaver is a client that came from a roster, and is not in this one.
type ImportLeaver struct {
	Client string `json:"client"`
	Team   string `json:"team,omitempty"`
	User   string `json:"user,omitempty" doc:"Is offboarded too, so their keys under other clients end."`
}

// rosterHistory is what is known of the clients that a roster is compared with.
type rosterHistory struct {
	// imported holds the clients that came from a roster, by folded name. Only these can be leavers.
	imported map[string]ImportLeaver
	// people is keyed by folded e-mail address.
	people map[string]access.Person
}

func (s *Service) readRosterHistory() (rosterHistory, error) {
	history := rosterHistory{imported: map[string]ImportLeaver{}, people: map[string]access.Person{}}
	events, err := audit.Search(s.db, 0, math.MaxInt, func(event audit.Event) bool { return event.Action == "client.import" })
	if err != nil {
		return history, err
	}
	for _, event := range events {
		client, missing := s.directory.Client(event.Target)
		if missing != nil || event.Time.Before(client.Created) || client.Offboarded() {
			continue
		}
		known := ImportLeaver{Client: client.Name, Team: client.Team}
		if users := s.directory.UsersOf(client.Name); len(users) > 0 {
			known.User = users[0]
		}
		history.imported[access.Fold(client.Name)] = known
	}
	for _, person := range s.directory.People() {
		history.people[access.Fold(person.Email)] = person
	}
	return history, nil
}

// matchRows renames each row that is about an existing client of another name: one that its user
// got by signing in or, in a sync, one that was imported for that user and has no row of its own.
func (s *Service) matchRows(rows []roster.Row, history rosterHistory, sync bool) {
	taken := map[string]bool{}
	for _, row := range rows {
		taken[access.Fold(row.Name)] = true
	}
	clientOfUser := map[string]string{}
	for name, known := range history.imported {
		if sync && !taken[name] && known.User != "" {
			clientOfUser[access.Fold(known.User)] = known.Client
		}
	}
	for email, person := range history.people {
		if client, found := s.directory.ClientOf(person); found {
			clientOfUser[email] = client.Name
		}
	}
	for i, row := range rows {
		client := clientOfUser[access.Fold(row.Key.User)]
		if _, missing := s.directory.Client(row.Name); missing != nil && client != "" && !taken[access.Fold(client)] {
			rows[i].Name = client
			taken[access.Fold(client)] = true
		}
	}
}

// leavers lists the imported clients that have no row, of one team if it is named.
func (h rosterHistory) leavers(rows []ImportRow, team string) []ImportLeaver {
	listed := map[string]bool{}
	staying := map[string]bool{}
	for _, row := range rows {
		listed[access.Fold(row.Name)] = true
		staying[access.Fold(row.Key.User)] = true
	}
	ownerOf := map[string]string{}
	for email, person := range h.people {
		ownerOf[access.Fold(person.Client)] = email
	}
	leavers := []ImportLeaver{}
	for name, known := range h.imported {
		ownerStays := staying[cmp.Or(ownerOf[name], name)]
		inOtherTeam := access.Fold(team) != "" && access.Fold(team) != access.Fold(known.Team)
		if listed[name] || ownerStays || inOtherTeam {
			continue
		}
		if staying[access.Fold(known.User)] {
			known.User = ""
		}
		leavers = append(leavers, known)
	}
	slices.SortFunc(leavers, func(a, b ImportLeaver) int { return strings.Compare(a.Client, b.Client) })
	return leavers
}

// compareRow gives the row of an existing client what a sync would leave it with, and notes how that differs.
// What the file leaves blank stays as it is, so a sync never lifts a limit.
func (s *Service) compareRow(row *ImportRow, client access.Client, wanted roster.Row, hasWeights bool) {
	note := func(what, from, to string) {
		if from != to {
			row.Changes = append(row.Changes, what+": "+fromTo(from, to))
		}
	}
	settings := client.ClientSettings
	if team := wanted.Settings.Team; team != "" && access.Fold(team) != access.Fold(client.Team) {
		settings.Team = team
	}
	if len(wanted.Settings.Models) > 0 {
		settings.Models = wanted.Settings.Models
	}
	if hasWeights {
		settings.Weight = wanted.Settings.Weight
	}
	row.Name = client.Name
	row.Settings = settings
	note("team", cmp.Or(client.Team, "none"), cmp.Or(settings.Team, "none"))
	note("models", cmp.Or(strings.Join(client.Models, ", "), "all"), cmp.Or(strings.Join(settings.Models, ", "), "all"))
	note("weight", strconv.Itoa(client.Weight), strconv.Itoa(settings.Weight))
	row.changesSettings = len(row.Changes) > 0

	limits := s.enforcer.Limits(quota.Owner{Scope: quota.Client, Name: client.Name})
	row.Limits = append([]quota.Limit{}, limits...)
	for _, limit := range wanted.Limits {
		// An inherited limit of the same amount stays inherited, unless a move may take it away.
		if at := indexOfSame(limits, limit); at < 0 || !limits[at].Amount.Equal(limit.Amount) || row.changesSettings {
			row.Limits = putLimits(row.Limits, limit)
		}
	}
	before := DescribeLimits(limits, s.now())
	if after := DescribeLimits(row.Limits, s.now()); !slices.Equal(before, after) {
		row.Changes = append(row.Changes, difference(before, after, ", "))
	}
}

// syncClients has change bring the existing clients' limits in line with their rows, and offboard the leavers.
func (s *Service) syncClients(change *setting.Change, plan Import) error {
	if count := len(plan.Leavers); count > maxCasualLeavers && count > plan.Existing {
		return problem.Invalid(roster.Field, "nothing was changed, because this would offboard %d clients and keep only %d; "+
			"if the file is one team's, name that team, and otherwise remove the leavers in smaller steps", count, plan.Existing)
	}
	for _, row := range plan.Rows {
		if row.Status != RowExists || row.Problem != "" {
			continue
		}
		if !row.wasImported {
			change.Log("client.import", row.Name, "it existed, and now follows the roster")
		}
		if err := s.replaceLimits(change, setting.Any, quota.Owner{Scope: quota.Client, Name: row.Name}, row.Limits); err != nil {
			return err
		}
	}
	return s.offboardLeavers(change, plan.Leavers)
}

func (s *Service) offboardLeavers(change *setting.Change, leavers []ImportLeaver) error {
	// A user of two leaving clients is offboarded with the first.
	done := map[string]bool{"": true}
	for _, leaver := range leavers {
		client, err := s.directory.Client(leaver.Client)
		if err != nil {
			return err
		}
		var users []string
		if user := access.Fold(leaver.User); !done[user] {
			done[user] = true
			users = append(users, leaver.User)
		}
		if _, err := s.offboard(change, s.directory.LeaverOfClient(client, users)); err != nil {
			return err
		}
	}
	return nil
}
