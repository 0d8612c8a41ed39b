// Package accesstest changes teams and clients in tests, with no admin service.
package accesstest

import (
	"launchpad/internal/access"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
)

// Editor makes each change to a directory by itself.
type Editor struct {
	DB        *store.DB
	Directory *access.Directory
}

// CreateClient is the directory's, in a change of its own.
func (e Editor) CreateClient(name string, settings access.ClientSettings) (access.Client, error) {
	return settingtest.Make(e.DB, func(change *setting.Change) (access.Client, error) {
		return e.Directory.CreateClient(change, name, settings)
	})
}

// UpdateClient is the directory's, in a change of its own.
func (e Editor) UpdateClient(name string, revision int, edit func(*access.ClientSettings)) (access.Client, error) {
	return settingtest.Make(e.DB, func(change *setting.Change) (access.Client, error) {
		return e.Directory.UpdateClient(change, setting.Numbered(revision), name, edit)
	})
}

// DeleteClient is the directory's, in a change of its own.
func (e Editor) DeleteClient(name string) error {
	return settingtest.Apply(e.DB, func(change *setting.Change) error { return e.Directory.DeleteClient(change, setting.Any, name) })
}

// CreateTeam is the directory's, in a change of its own.
func (e Editor) CreateTeam(name string, settings access.TeamSettings) (access.Team, error) {
	return settingtest.Make(e.DB, func(change *setting.Change) (access.Team, error) {
		return e.Directory.CreateTeam(change, name, settings)
	})
}

// UpdateTeam is the directory's, in a change of its own.
func (e Editor) UpdateTeam(name string, settings access.TeamSettings) (access.Team, error) {
	return settingtest.Make(e.DB, func(change *setting.Change) (access.Team, error) {
		return e.Directory.UpdateTeam(change, setting.Any, name, settings)
	})
}

// DeleteTeam is the directory's, in a change of its own.
func (e Editor) DeleteTeam(name string) error {
	return settingtest.Apply(e.DB, func(change *setting.Change) error { return e.Directory.DeleteTeam(change, setting.Any, name) })
}
