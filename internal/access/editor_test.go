package access

import (
	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
)

func createClient(d *Directory, name string, settings ClientSettings) (Client, error) {
	return settingtest.Make(d.db, func(change *setting.Change) (Client, error) { return d.CreateClient(change, name, settings) })
}

func updateClient(d *Directory, name string, revision int, edit func(*ClientSettings)) (Client, error) {
	return settingtest.Make(d.db, func(change *setting.Change) (Client, error) {
		return d.UpdateClient(change, setting.Numbered(revision), name, edit)
	})
}

func deleteClient(d *Directory, name string) error {
	return settingtest.Apply(d.db, func(change *setting.Change) error { return d.DeleteClient(change, setting.Any, name) })
}

func createTeam(d *Directory, name string, settings TeamSettings) (Team, error) {
	return settingtest.Make(d.db, func(change *setting.Change) (Team, error) { return d.CreateTeam(change, name, settings) })
}

func updateTeam(d *Directory, name string, settings TeamSettings) (Team, error) {
	return settingtest.Make(d.db, func(change *setting.Change) (Team, error) { return d.UpdateTeam(change, setting.Any, name, settings) })
}

func deleteTeam(d *Directory, name string) error {
	return settingtest.Apply(d.db, func(change *setting.Change) error { return d.DeleteTeam(change, setting.Any, name) })
}
