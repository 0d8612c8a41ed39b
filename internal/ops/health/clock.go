package health

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"launchpad/internal/base/pages"
	"launchpad/internal/base/words"
	"launchpad/internal/store"
)

func checkClock(_ context.Context, box Box) []result {
	const synchronize = `keep it in step with "timedatectl set-ntp true" or chrony; limits' periods and certificates follow it`
	if box.Daemon != nil {
		jump, _ := box.Daemon.Ledger.ClockAhead(box.Now) // checkStore reports a store that cannot be read.
		if jump != nil {
			return []result{{
				grade: Warn, severity: Warning, page: pages.Retention,
				subject: "The clock", text: jump.Describe(box.Now),
				fix: synchronize,
			}}
		}
	}
	info, err := os.Stat(store.Path(box.Config.StateDir))
	if err == nil && info.ModTime().Sub(box.Now) > time.Minute {
		return []result{{
			grade: Fail, severity: Warning,
			subject: "The clock", text: "went back: by it, the store's last write is " + words.Between(box.Now, info.ModTime()),
			fix: synchronize,
		}}
	}
	state, err := unix.Adjtimex(&unix.Timex{}) // With no modes set, the call only reads.
	switch {
	case err != nil:
		return skipped("The kernel", "does not say whether the clock is synchronized")
	case state == unix.TIME_ERROR:
		return []result{{grade: Warn, subject: "The clock", text: "is not synchronized", fix: synchronize}}
	}
	return passed("The clock", "is synchronized, and limits follow "+box.Config.Timezone)
}
