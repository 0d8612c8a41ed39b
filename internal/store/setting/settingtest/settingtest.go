// Package settingtest changes settings in tests, with no admin service.
package settingtest

import (
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

// Apply makes a change as "ann".
func Apply(db *store.DB, prepare func(*setting.Change) error) error {
	return setting.Apply(db, "ann", func(change *setting.Change) error {
		err := prepare(change)
		if change.Modified() && !change.Logged() {
			change.Log("test.update", "a setting", "")
		}
		return err
	})
}

// Make is Apply for a change that has a result.
func Make[T any](db *store.DB, prepare func(*setting.Change) (T, error)) (result T, err error) {
	err = Apply(db, func(change *setting.Change) (err error) {
		result, err = prepare(change)
		return err
	})
	return result, err
}
