package admin

import (
	"cmp"
	"slices"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/internal/base/words"
	"launchpad/internal/store/setting"
)

// scimActor is what the audit log calls the identity provider.
const scimActor = "the identity provider (SCIM)"

// Provisioner is all that the holder of the SCIM token may do: manage people and groups.
type Provisioner struct{ service *Service }

// Provisioner returns what the SCIM token entitles its holder to.
func (g SignOn) Provisioner(secret string) (Provisioner, error) {
	if !g.service.directory.IsSCIMToken(secret) {
		return Provisioner{}, access.ErrDenied
	}
	return Provisioner(g), nil
}

// User is a person as SCIM describes them.
type User struct {
	access.Provisioned
	Name string
}

// People lists those whom SCIM manages.
func (p Provisioner) People() []access.Person {
	return slices.DeleteFunc(p.service.directory.People(), func(person access.Person) bool { return person.Provisioned == nil })
}

// Person returns someone whom SCIM manages.
func (p Provisioner) Person(id string) (access.Person, error) {
	person, _ := p.service.directory.Person(id)
	if person.Provisioned == nil {
		return access.Person{}, problem.NotFound("there is no user with the ID %.100q", id)
	}
	return person, nil
}

// CreateUser provisions a person, who may have signed in already.
func (p Provisioner) CreateUser(user User) (person access.Person, err error) {
	directory := p.service.directory
	err = p.apply(func(change *setting.Change) (err error) {
		var known bool
		person, known = directory.PersonNamed(user.UserName)
		if !known {
			person, known = directory.PersonNamed(user.Email)
		}
		if !known {
			person = access.NewPerson()
		}
		if person.Provisioned != nil {
			return problem.Conflict("userName", "the user %q already exists", person.Provisioned.UserName)
		}
		person, err = p.saveUser(change, person, user)
		return err
	})
	return person, err
}

// EditUser changes a provisioned person. Making them inactive offboards them.
func (p Provisioner) EditUser(id string, edit func(*User)) (person access.Person, err error) {
	err = p.apply(func(change *setting.Change) (err error) {
		person, err = p.Person(id)
		if err != nil {
			return err
		}
		before := User{*person.Provisioned, person.Name}
		user := before
		edit(&user)
		if user == before {
			return nil
		}
		person, err = p.saveUser(change, person, user)
		return err
	})
	return person, err
}

func (p Provisioner) saveUser(change *setting.Change, before access.Person, user User) (access.Person, error) {
	directory := p.service.directory
	person := before
	person.Provisioned = &user.Provisioned
	person.Name = access.Shorten(user.Name)
	if person.Account.Subject == "" {
		// Once they have signed in, their address is the one that the provider verified then.
		person.SetEmail(access.Fold(cmp.Or(user.Email, user.UserName)))
	}
	change.Log("person.provision", person.Email, "")
	switch {
	case !user.Active:
		// Some providers rename a leaver as they deactivate them, so the old names count too.
		leaver := directory.LeaverOf(person)
		if before.Email != "" {
			leaver = directory.LeaverOf(before)
			leaver.Person = person
		}
		_, err := p.service.offboard(change, leaver)
		return person, err
	case person.HasLeft() && person.LeftBy == scimActor:
		// An administrator's offboarding stands, whatever the provider goes on saying.
		return directory.Reinstate(change, person)
	}
	return directory.SavePerson(change, person)
}

// DeleteUser offboards a person, and ends SCIM's management of them.
func (p Provisioner) DeleteUser(id string) error {
	return p.apply(func(change *setting.Change) error {
		person, err := p.Person(id)
		if err != nil {
			return err
		}
		leaver := p.service.directory.LeaverOf(person)
		leaver.Person.Provisioned = nil
		if _, err := p.service.offboard(change, leaver); err != nil {
			return err
		}
		for _, group := range p.Groups() {
			group.Members = without(group.Members, []string{id})
			if _, err := p.service.directory.SaveGroup(change, group); err != nil {
				return err
			}
		}
		return nil
	})
}

// Groups lists the provisioned groups.
func (p Provisioner) Groups() []access.Group { return p.service.directory.Groups() }

// Group returns a provisioned group.
func (p Provisioner) Group(id string) (access.Group, error) { return p.service.directory.Group(id) }

// CreateGroup adds a group that fill describes.
func (p Provisioner) CreateGroup(fill func(*access.Group)) (group access.Group, err error) {
	err = p.apply(func(change *setting.Change) (err error) {
		group, err = p.saveGroup(change, access.NewGroup(), fill)
		return err
	})
	return group, err
}

// EditGroup changes a group. Its members' roles and teams follow at once.
func (p Provisioner) EditGroup(id string, edit func(*access.Group)) (group access.Group, err error) {
	err = p.apply(func(change *setting.Change) (err error) {
		group, err = p.Group(id)
		if err != nil {
			return err
		}
		group, err = p.saveGroup(change, group, edit)
		return err
	})
	return group, err
}

func (p Provisioner) saveGroup(change *setting.Change, before access.Group, edit func(*access.Group)) (access.Group, error) {
	group := before
	group.Members = slices.Clone(before.Members)
	edit(&group)
	group, err := p.service.directory.SaveGroup(change, group)
	if err != nil || !change.Modified() {
		return group, err
	}
	var changes string
	if joined := p.emailsOf(without(group.Members, before.Members)); len(joined) > 0 {
		changes = "joined: " + words.Some(joined) + ". "
	}
	if left := p.emailsOf(without(before.Members, group.Members)); len(left) > 0 {
		changes += "left: " + words.Some(left) + "."
	}
	change.Log("group.update", group.Name, changes)
	return group, p.service.followTeams(change, p.service.signOn.Settings().Value, append(p.groupsBut(group.ID), group))
}

// DeleteGroup removes a group.
func (p Provisioner) DeleteGroup(id string) error {
	return p.apply(func(change *setting.Change) error {
		group, err := p.Group(id)
		if err != nil {
			return err
		}
		change.Log("group.delete", group.Name, "")
		if err := p.service.directory.DeleteGroup(change, id); err != nil {
			return err
		}
		return p.service.followTeams(change, p.service.signOn.Settings().Value, p.groupsBut(id))
	})
}

func (p Provisioner) groupsBut(id string) []access.Group {
	return slices.DeleteFunc(p.Groups(), func(group access.Group) bool { return group.ID == id })
}

func (p Provisioner) emailsOf(ids []string) (emails []string) {
	for _, id := range ids {
		person, _ := p.service.directory.Person(id)
		emails = append(emails, person.Email)
	}
	return emails
}

func (p Provisioner) apply(prepare func(*setting.Change) error) error {
	return setting.Apply(p.service.db, scimActor, prepare)
}
