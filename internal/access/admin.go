package access

import (
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/audit"
	"launchpad/internal/store/setting"
)

// Administrators are few and off the request path, so they are read from the
// store each time. The table is keyed by folded name.
const adminTable store.Table[adminRecord] = "administrators"

// Admin is an account for the console.
type Admin struct {
	Name        string    `json:"name"`
	Role        Role      `json:"role" enum:"admin,viewer,lead"`
	Teams       []string  `json:"teams,omitempty" doc:"The teams of a lead."`
	HasPassword bool      `json:"has_password"`
	Created     time.Time `json:"created"`
	Revision    int       `json:"revision" doc:"Rises with each change of the role."`
}

type adminRecord struct {
	Admin
	Password passwordHash `json:"password,omitzero"`
}

func (r adminRecord) account() Admin {
	r.Revision = max(r.Revision, 1) // The first release counted no changes of an account.
	return r.Admin
}

// Admins lists the accounts by name.
func (d *Directory) Admins() ([]Admin, error) {
	records, err := adminTable.Load(d.db)
	return byName(records, adminRecord.account), err
}

// CreateAdmin adds an account. It can sign in once it has used a PasswordLink. Only a lead has teams.
func (d *Directory) CreateAdmin(by, name string, role Role, teams ...string) (Admin, error) {
	if err := cleanName(&name); err != nil {
		return Admin{}, err
	}
	admin := Admin{Name: name, Role: role, Created: stamp(), Revision: 1}
	err := store.Update(d.db, func(tx *store.Tx) (err error) {
		admin.Teams, err = checkRole(tx, role, teams)
		if err != nil {
			return err
		}
		other, taken, err := adminTable.Get(tx, Fold(name))
		if err != nil {
			return err
		}
		if taken {
			return problem.Conflict("name", "an administrator named %q already exists", other.Name)
		}
		if err := adminTable.Put(tx, Fold(name), adminRecord{Admin: admin}); err != nil {
			return err
		}
		return audit.Append(tx, audit.Event{Actor: by, Action: "administrator.create", Target: name, Detail: role.Describe(admin.Teams)})
	})
	return admin, err
}

// SetRole changes an account's role, for its open sessions too. Only a lead has teams.
func (d *Directory) SetRole(by string, seen setting.Revision, name string, role Role, teams ...string) error {
	event := audit.Event{Actor: by, Action: "administrator.update", Detail: role.Describe(teams)}
	return d.changeAdmin(event, name, func(tx *store.Tx, record adminRecord) (err error) {
		revision := record.account().Revision
		if err := seen.Check(setting.Numbered(revision)); err != nil {
			return err
		}
		record.Teams, err = checkRole(tx, role, teams)
		if err != nil {
			return err
		}
		record.Role = role
		record.Revision = revision + 1
		return adminTable.Put(tx, Fold(name), record)
	})
}

// DeleteAdmin removes an account and ends its sessions.
func (d *Directory) DeleteAdmin(by, name string) error {
	return d.changeAdmin(audit.Event{Actor: by, Action: "administrator.delete"}, name, deleteAdmin)
}

func deleteAdmin(tx *store.Tx, record adminRecord) error {
	if err := dropPasses(tx, func(p pass) bool { return p.Admin == record.Name }); err != nil {
		return err
	}
	return adminTable.Delete(tx, Fold(record.Name))
}

// changeAdmin applies and logs a change, unless it locks everyone out.
func (d *Directory) changeAdmin(event audit.Event, name string, change func(*store.Tx, adminRecord) error) error {
	return store.Update(d.db, func(tx *store.Tx) error {
		record, err := getAdmin(tx, name)
		if err != nil {
			return err
		}
		if err := change(tx, record); err != nil {
			return err
		}
		if err := checkSomeoneInCharge(tx, record); err != nil {
			return err
		}
		event.Target = record.Name
		return audit.Append(tx, event)
	})
}

// checkSomeoneInCharge refuses a change to an account, given as it was before, that has left nobody in charge.
func checkSomeoneInCharge(tx *store.Tx, changed adminRecord) error {
	someoneLeft, err := anyoneInCharge(tx)
	if err != nil || someoneLeft || !changed.inCharge() {
		return err
	}
	return problem.Conflict("", "%q is the last admin who can sign in; add another first", changed.Name)
}

// inCharge reports whether the account can sign in and change things.
func (a Admin) inCharge() bool { return a.Role == RoleAdmin && a.HasPassword }

func anyoneInCharge(tx *store.Tx) (bool, error) {
	records, err := adminTable.All(tx)
	for _, record := range records {
		if record.inCharge() {
			return true, nil
		}
	}
	return false, err
}

func getAdmin(tx *store.Tx, name string) (adminRecord, error) {
	record, found, err := adminTable.Get(tx, Fold(name))
	if err == nil && !found {
		err = problem.NotFound("there is no administrator named %q", name)
	}
	return record, err
}
