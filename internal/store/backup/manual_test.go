package backup

import (
	"fmt"
	"testing"
	"time"

	"launchpad/internal/store/storetest"
)

func TestManualAndScheduledBackupsDoNotPushEachOtherOut(t *testing.T) {
	m := NewManager(storetest.New(t), Settings{Dir: t.TempDir(), Every: 24 * time.Hour, Keep: 2})
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for hour, kind := range "msssmmm" {
		create := m.Create
		if kind == 'm' {
			create = m.CreateManual
		}
		must(create(t.Context(), start.Add(time.Duration(hour)*time.Hour)))
	}
	var got string
	for _, file := range m.Status().Files {
		got += fmt.Sprint(file.Kind(), " ", file.Time.Hour(), ", ")
	}
	if want := "manual 6, manual 5, automatic 3, automatic 2, "; got != want {
		t.Errorf("got %s want %s", got, want)
	}
	if due := m.untilDue(start.Add(7 * time.Hour)); due != 20*time.Hour {
		t.Errorf("the next scheduled backup is due in %s", due)
	}
}
