package access

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/audit"
)

// RestoreActor is the actor of the changes that a restore carries over.
const RestoreActor = "a restore"

// CarryRevocations takes away in a restored store the access that was taken away in
// the replaced one, in one transaction. It audits each change, and returns a sentence for it.
//
// The replaced store may be newer than the restored one, or older, or another box's. So a
// record that it lacks counts as removed only if the two audit logs show that it once had it.
func (r *ReplacedStore) CarryRevocations(restored *store.DB) ([]string, error) {
	c := &carrier{replacedKeys: r.keys, replaced: r.accounts}
	err := store.Update(restored, func(tx *store.Tx) error {
		c.tx = tx
		return c.carry()
	})
	if err != nil {
		return nil, err
	}
	return c.sentences, nil
}

// A carrier changes a restored store.
type carrier struct {
	tx           *store.Tx
	replacedKeys map[string]keyRecord
	replaced     *accounts // replaced is nil if it could not be read.
	restored     *accounts // restored is as it was before any change.

	shared    auditLog // shared holds the events that both stores have.
	since     auditLog // since holds the events that only the replaced store has.
	sentences []string
}

func (c *carrier) carry() (err error) {
	c.restored, err = readAccounts(c.tx)
	if err != nil {
		return err
	}
	steps := []func() error{c.carryKeys}
	if c.replaced != nil {
		c.shared = c.replaced.log.sharedWith(c.restored.log)
		c.since = c.replaced.log[len(c.shared):]
		steps = append(steps, c.carryClients, c.carryTeams, c.carryPolicies, c.carryTokens, c.carryAdmins, c.carryPeople, c.carryGroups, c.carrySCIMToken)
	}
	for _, step := range append(steps, c.endSessions) {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// wasShared reports whether both stores once had a record, which was made at created.
func (c *carrier) wasShared(actionPrefix, name string, created time.Time) bool {
	return c.shared.about(actionPrefix, name).reaches(created)
}

// report audits a change, and notes its sentence.
func (c *carrier) report(action, target, format string, args ...any) error {
	sentence := fmt.Sprintf(format, args...)
	c.sentences = append(c.sentences, sentence)
	return audit.Append(c.tx, audit.Event{Actor: RestoreActor, Action: action, Target: target, Detail: sentence})
}

// eachInOrder visits records in the order of their keys, until visit fails.
func eachInOrder[T any](records map[string]T, visit func(key string, record T) error) error {
	for _, key := range slices.Sorted(maps.Keys(records)) {
		if err := visit(key, records[key]); err != nil {
			return err
		}
	}
	return nil
}

func (c *carrier) carryKeys() error {
	keys, err := keyTable.All(c.tx)
	if err != nil {
		return err
	}
	return eachInOrder(keys, func(id string, key keyRecord) error {
		latest, found := c.replacedKeys[id]
		if !found || !key.Revoked.IsZero() {
			return nil
		}
		wasRotated := slices.Contains(latest.Retired, key.Digest)
		wasCollected := key.Awaited() && !latest.Awaited()
		switch {
		case !latest.Revoked.IsZero():
			return c.saveKey(latest, "key.revoke", "stays revoked")
		case key.Origin == OriginLogin && lastTokenEnd(latest).After(lastTokenEnd(key)):
			return putKeys(c.tx, latest) // The device has the newer tokens, and the used ones must stay used.
		case wasRotated:
			return c.saveKey(latest, "key.rotate", "keeps its newest secret, and the older ones stay revoked")
		case wasCollected:
			return c.saveKey(latest, "key.collect", "stays collected, and its link stays used")
		case key.Awaited() && key.Link != latest.Link:
			return c.saveKey(latest, "key.link", "keeps its newest link, and the older ones stay withdrawn")
		default:
			return nil
		}
	})
}

func (c *carrier) saveKey(key keyRecord, action, outcome string) error {
	if err := putKeys(c.tx, key); err != nil {
		return err
	}
	return c.report(action, key.Client, "Key %s of client %q %s.", key.ID, key.Client, outcome)
}

func (c *carrier) carryClients() error {
	return eachInOrder(c.restored.clients, func(name string, client clientRecord) error {
		latest, found := c.replaced.clients[name]
		if found && latest.Salt == client.Salt {
			return c.narrowClient(client, latest)
		}
		if !c.wasShared("client.", client.Name, client.Created) {
			return nil
		}
		return c.deleteClient(client)
	})
}

// narrowClient takes from client each right that it has lost in latest. It adds none.
func (c *carrier) narrowClient(client, latest clientRecord) error {
	wasEdited := slices.ContainsFunc(c.since.about("client.", client.Name), func(e audit.Event) bool { return e.Actor != RestoreActor })
	if !wasEdited && latest.Revision <= client.Revision {
		return nil
	}
	before := client.ClientSettings
	client.Suspended = client.Suspended || latest.Suspended
	client.SuspendedReason = cmp.Or(latest.SuspendedReason, client.SuspendedReason)
	client.Providers = intersect(client.Providers, latest.Providers)
	client.Models = narrowModels(client.Models, latest.Models)
	changes := client.changesFrom(before)
	if changes == "" {
		return nil
	}
	client.Revision = max(client.Revision, latest.Revision)
	if err := clientTable.Put(c.tx, Fold(client.Name), client); err != nil {
		return err
	}
	return c.report("client.update", client.Name, "Client %q stays restricted (%s).", client.Name, changes)
}

// narrowModels limits one list of allowed models by a later one. An empty list allows all models.
func narrowModels(restored, latest []string) []string {
	if len(latest) == 0 {
		return restored
	}
	if both := intersect(restored, latest); len(both) > 0 {
		return both
	}
	return latest
}

func intersect(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(name string) bool { return !slices.Contains(b, name) })
}

// deleteClient also revokes those of the client's keys that the replaced store did not know.
func (c *carrier) deleteClient(client clientRecord) error {
	keys, err := keyTable.All(c.tx)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if Fold(key.Client) != Fold(client.Name) || !key.Revoked.IsZero() {
			continue
		}
		key.Revoked = stamp()
		if err := putKeys(c.tx, key); err != nil {
			return err
		}
	}
	if err := clientTable.Delete(c.tx, Fold(client.Name)); err != nil {
		return err
	}
	return c.report("client.delete", client.Name, "Client %q stays deleted.", client.Name)
}

func (c *carrier) carryTeams() error {
	return eachInOrder(c.restored.teams, func(name string, team teamRecord) error {
		latest := c.replaced.teams[name]
		stoppedSharing := team.ShareCache && !latest.ShareCache && latest.Salt == team.Salt
		if !stoppedSharing || len(c.since.about("team.update", team.Name)) == 0 {
			return nil
		}
		team.ShareCache = false
		if err := teamTable.Put(c.tx, name, team); err != nil {
			return err
		}
		return c.report("team.update", team.Name, "The clients of team %q still do not share a prefix cache.", team.Name)
	})
}

func (c *carrier) carryTokens() error {
	return eachInOrder(c.restored.tokens, func(digest string, token Token) error {
		_, found := c.replaced.tokens[digest]
		if found || !c.wasShared("token.create", token.Name, token.Created) {
			return nil
		}
		if err := tokenTable.Delete(c.tx, digest); err != nil {
			return err
		}
		return c.report("token.revoke", token.Name, "API token %q (%s) stays revoked.", token.Name, token.ID)
	})
}

func (c *carrier) carryAdmins() error {
	return eachInOrder(c.restored.admins, func(name string, admin adminRecord) error {
		latest, found := c.replaced.admins[name]
		if found && latest.Created.Equal(admin.Created) {
			return c.narrowAdmin(admin, latest)
		}
		if !c.wasShared("administrator.", admin.Name, admin.Created) {
			return nil
		}
		if err := adminTable.Delete(c.tx, name); err != nil {
			return err
		}
		return c.report("administrator.delete", admin.Name, "Administrator %q stays deleted.", admin.Name)
	})
}

// narrowAdmin carries over a lower role, and a newer password, since the old one may have leaked.
func (c *carrier) narrowAdmin(admin, latest adminRecord) error {
	const setRole, setPassword = "administrator.update", "administrator.password"
	role, teams := narrowRole(admin.Admin, latest.Admin)
	wasDemoted := role != admin.Role || len(teams) < len(admin.Teams)
	if wasDemoted && len(c.since.about(setRole, admin.Name)) > 0 {
		admin.Role = role
		admin.Teams = teams
		if err := c.report(setRole, admin.Name, "Administrator %q stays a %s.", admin.Name, role.Describe(teams)); err != nil {
			return err
		}
	}
	onlyRestored := c.restored.log[len(c.shared):]
	hasNewerPassword := c.since.about(setPassword, admin.Name).reaches(onlyRestored.about(setPassword, admin.Name).lastTime())
	if hasNewerPassword && !bytes.Equal(admin.Password.Sum, latest.Password.Sum) {
		admin.Password = latest.Password
		admin.HasPassword = latest.HasPassword
		if err := c.report(setPassword, admin.Name, "Administrator %q keeps the newest password.", admin.Name); err != nil {
			return err
		}
	}
	return adminTable.Put(c.tx, Fold(admin.Name), admin)
}

// narrowRole limits an account's role by its later one. A lead and a viewer each lack
// a right that the other has, so between those two the later role counts.
func narrowRole(restored, latest Admin) (Role, []string) {
	switch {
	case latest.Role == RoleAdmin:
		return restored.Role, restored.Teams
	case latest.Role == RoleLead && restored.Role == RoleLead:
		return RoleLead, intersect(restored.Teams, latest.Teams)
	}
	return latest.Role, latest.Teams
}

// endSessions ends each session and password link that the replaced store is not known to have.
// Signing out leaves no trace in the audit log, and signing in again costs little.
func (c *carrier) endSessions() error {
	var stillOpen map[string]pass
	if c.replaced != nil {
		stillOpen = c.replaced.passes
	}
	ended := 0
	for digest := range c.restored.passes {
		if _, found := stillOpen[digest]; found {
			continue
		}
		if err := passTable.Delete(c.tx, digest); err != nil {
			return err
		}
		ended++
	}
	if ended > 0 {
		c.sentences = append(c.sentences, fmt.Sprintf("Console sessions and password links that were ended: %d.", ended))
	}
	return nil
}
