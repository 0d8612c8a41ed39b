package meter

import (
	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
)

// KeepDays sets the retention in a change of its own.
func (l *Ledger) KeepDays(days int) error {
	return settingtest.Apply(l.db, func(change *setting.Change) error { return l.SetRetention(change, setting.Any, days) })
}
