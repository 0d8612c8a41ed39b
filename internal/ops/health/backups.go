package health

import (
	"context"
	"fmt"
	"time"

	"launchpad/internal/base/pages"
	"launchpad/internal/base/words"
	"launchpad/internal/store/backup"
)

func checkBackups(_ context.Context, box Box) []result {
	const createOne = `"launchpad backup create" makes one now`
	settings := box.Config.Backups
	status := backupStatus(box)
	switch {
	case status.Error != "":
		return []result{{
			grade: Warn, severity: Critical, page: pages.Backups,
			subject: "The last backup", text: "failed: " + status.Error,
			fix: "see that " + settings.Dir + " has room and can be written, which outside the state directory takes ReadWritePaths in the unit; then " + createOne,
		}}
	case settings.Every == 0:
		return skipped("No backups", "are scheduled")
	case len(status.Files) == 0:
		return passed("The first backup", "is made 10 minutes after a start")
	}
	newest := status.Files[0].Time
	age := words.Between(box.Now, newest)
	missedTwo := box.Now.Sub(newest) > 2*settings.Every+time.Hour
	if missedTwo {
		return []result{{
			grade: Warn, severity: Critical, page: pages.Backups,
			subject: "The newest backup", text: "was made " + age,
			fix: createOne,
		}}
	}
	return passed(settings.Dir, fmt.Sprintf("has %d, and the newest was made %s", len(status.Files), age))
}

func backupStatus(box Box) backup.Status {
	if box.Daemon == nil {
		return box.Config.Backups.Status()
	}
	return box.Daemon.Backups.Status()
}
