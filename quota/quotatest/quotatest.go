// Package quotatest sets limits in tests, with no admin service.
package quotatest

import (
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
	"launchpad/quota"
)

// SetLimits replaces all of an owner's limits.
func SetLimits(db *store.DB, enforcer *quota.Enforcer, owner quota.Owner, limits []quota.Limit, now time.Time) error {
	return settingtest.Apply(db, func(change *setting.Change) error { return enforcer.SetLimits(change, setting.Any, owner, limits, now) })
}
