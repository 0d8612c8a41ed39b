package access

import (
	"slices"
	"time"

	"launchpad/internal/store"
)

// peopleTables holds what a store knows of single sign-on's people, each table under the keys that it is stored by.
type peopleTables struct {
	people    map[string]Person
	groups    map[string]Group
	scimToken scimToken
}

func readPeopleTables(tx *store.Tx) (tables peopleTables, err error) {
	tables.people, err = personTable.All(tx)
	if err != nil {
		return tables, err
	}
	tables.groups, err = groupTable.All(tx)
	if err != nil {
		return tables, err
	}
	tables.scimToken, _, err = scimTokenTable.Get(tx, scimTokenKey)
	return tables, err
}

// carryPeople keeps leavers out, and takes over what the identity provider has said of everyone since.
func (c *carrier) carryPeople() error {
	return eachInOrder(c.replaced.people, func(id string, latest Person) error {
		person, found := c.restored.people[id]
		hasLeftSince := latest.HasLeft() && !person.HasLeft() && c.wasOffboardedSince(latest)
		switch {
		case hasLeftSince:
			if err := personTable.Put(c.tx, id, latest); err != nil {
				return err
			}
			return c.report("person.offboard", latest.Email, "%s stays offboarded.", latest.Email)
		case found && latest.Account.Confirmed.After(person.Account.Confirmed):
			person.Account = latest.Account
			return personTable.Put(c.tx, id, person)
		}
		return nil
	})
}

// wasOffboardedSince is false for a person of another box's store.
func (c *carrier) wasOffboardedSince(person Person) bool {
	return len(c.shared) > 0 && c.since.reaches(person.Left)
}

// carryGroups takes each member out of a group who has left it since. It adds none.
func (c *carrier) carryGroups() error {
	return eachInOrder(c.restored.groups, func(id string, group Group) error {
		latest := c.replaced.groups[id]
		staying := intersect(group.Members, latest.Members)
		wasEdited := len(c.since.about("group.", group.Name))+len(c.since.about("group.", latest.Name)) > 0
		if !wasEdited || slices.Equal(staying, group.Members) {
			return nil
		}
		group.Members = staying
		if err := groupTable.Put(c.tx, id, group); err != nil {
			return err
		}
		return c.report("group.update", group.Name, "Those who left the group %q stay out of it.", group.Name)
	})
}

func (c *carrier) carrySCIMToken() error {
	token := c.restored.scimToken
	wasReplaced := token.Digest != c.replaced.scimToken.Digest && c.wasShared("scim_token.create", "SCIM", token.Created)
	if token.Hint == "" || !wasReplaced {
		return nil
	}
	if err := scimTokenTable.Put(c.tx, scimTokenKey, c.replaced.scimToken); err != nil {
		return err
	}
	return c.report("scim_token.revoke", "SCIM", "The SCIM token %s stays revoked.", token.Hint)
}

// lastTokenEnd is when a login's newest access token ends.
func lastTokenEnd(login keyRecord) time.Time { return login.Temporary[len(login.Temporary)-1].Until }
