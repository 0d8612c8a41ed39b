package store

import (
	"bytes"
	"context"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const day = 24 * time.Hour

var newYear = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func expiryTime(t *testing.T, db *DB, now time.Time) (expiry time.Time) {
	t.Helper()
	err := db.View(func(tx *Tx) (err error) {
		expiry, err = ExpiryTime(tx, now)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return expiry
}

func TestAJumpWhileRunningIsReportedAndNotFollowed(t *testing.T) {
	db := mustOpen(t, t.TempDir())
	var log bytes.Buffer
	clock, err := OpenClock(db, slog.New(slog.NewTextHandler(&log, nil)), newYear)
	if err != nil {
		t.Fatal(err)
	}
	ahead := newYear.AddDate(1, 0, 0)
	if got := expiryTime(t, db, ahead); got.Sub(newYear) > smallStep {
		t.Errorf("before the tracker has seen the jump, things expire by %v", got)
	}
	clock.Advance(time.Minute, ahead)
	clock.Advance(day, ahead.Add(day))
	if got := expiryTime(t, db, ahead.Add(day)); got.Sub(newYear) > day+2*time.Hour {
		t.Errorf("a day after the jump, things expire by %v", got)
	}
	jump, _ := ClockAhead(db, ahead.Add(day))
	if jump == nil || jump.Wait != 6*day || strings.Count(log.String(), "level=ERROR") != 1 || !strings.Contains(log.String(), "says 2028-01-01") {
		t.Errorf("the jump is %+v, and the log has %s", jump, &log)
	}
}

func TestAJumpIsBelievedOnlyOnceItHasHeld(t *testing.T) {
	type step struct{ ran, jump time.Duration }
	for name, c := range map[string]struct {
		steps []step
		lag   time.Duration
	}{
		"a small step":                   {[]step{{0, time.Hour}}, 0},
		"a night off":                    {[]step{{0, 12 * time.Hour}, {3 * time.Hour, 0}}, 0},
		"a year, for six days":           {[]step{{0, 365 * day}, {6 * day, 0}}, 365 * day},
		"a year, for a week":             {[]step{{0, 365 * day}, {7 * day, 0}}, 0},
		"a year, put right":              {[]step{{0, 365 * day}, {6 * day, -365 * day}}, 0},
		"a year, just before a believed": {[]step{{0, 40 * day}, {6 * day, 365 * day}, {day, 0}}, 365 * day},
		"back to 1970, put right":        {[]step{{0, -57 * 365 * day}, {time.Hour, 57 * 365 * day}}, 0},
		"back to 1970, after a night":    {[]step{{0, -57 * 365 * day}, {time.Minute, 57*365*day + 12*time.Hour}, {7 * day, 0}}, 0},
		"put right, and a year again":    {[]step{{0, -365 * day}, {3 * day, 0}, {0, 365 * day}}, 365 * day},
		"back a year, for a week":        {[]step{{0, -365 * day}, {7 * day, 0}}, 0},
	} {
		clock := trustedClock{Time: newYear}
		now := newYear
		for _, s := range c.steps {
			now = now.Add(s.ran + s.jump)
			clock = clock.advance(s.ran, now)
		}
		if lag := now.Sub(clock.Time); lag != c.lag {
			t.Errorf("%s: the trusted time lags by %v, want %v", name, lag, c.lag)
		}
	}
}

func TestABoxThatIsOffEachNightIsNeverReported(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	clock := trustedClock{Time: newYear}
	now := newYear
	for range 1000 {
		now = now.Add(time.Duration(10+r.IntN(6)) * time.Hour)
		clock = clock.advance(0, now)
		if jump := clock.farAhead(now); jump != nil {
			t.Fatalf("at %v: %+v", now, jump)
		}
		for range 9 {
			now = now.Add(time.Hour)
			clock = clock.advance(time.Hour, now)
		}
	}
}

func TestTheTrustedTimeKeepsUpWithARunningDaemon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := mustOpen(t, t.TempDir())
		db.NoSync = true
		clock, err := OpenClock(db, slog.New(slog.DiscardHandler), time.Now())
		if err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithCancel(t.Context())
		go clock.Run(ctx)
		for range 100 {
			time.Sleep(17 * time.Minute)
			if got := expiryTime(t, db, time.Now()); !got.Equal(time.Now()) {
				t.Errorf("at %v things expire by %v", time.Now(), got)
			}
		}
		stop()
		synctest.Wait()
	})
}

func TestAStoreThatWasMadeUnderAWrongClockDistrustsThatClockOnceItIsPutRight(t *testing.T) {
	db := mustOpen(t, t.TempDir())
	ahead := newYear.AddDate(1, 0, 0)
	clock, err := OpenClock(db, slog.New(slog.DiscardHandler), ahead)
	if err != nil {
		t.Fatal(err)
	}
	clock.Advance(time.Minute, newYear)
	clock.Advance(day, newYear.Add(day))
	if got := expiryTime(t, db, ahead.Add(day)); got.Sub(newYear) > 2*day {
		t.Errorf("before the tracker has seen the clock go wrong again, things expire by %v", got)
	}
}
