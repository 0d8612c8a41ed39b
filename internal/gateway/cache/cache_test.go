package cache

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
	"launchpad/internal/store/storetest"
)

func answer(c *Cache, key Key, size int) {
	run, _ := c.Enter(key, func() {})
	run.Append(make([]byte, size))
	run.Publish(Source{})
	c.End(run, nil, true)
}

func TestAnAnswerExpires(t *testing.T) {
	db := storetest.New(t)
	c, _ := Open(db)
	err := settingtest.Apply(db, func(change *setting.Change) error {
		return c.Set(change, setting.Any, Settings{Enabled: true, TTL: time.Minute})
	})
	if err != nil {
		t.Fatal(err)
	}
	answer(c, Key{1}, 10)
	entry, _ := c.answers.Load().GetEntry(Key{1})
	if left := entry.ExpiresAfter(); left <= 0 || left > time.Minute {
		t.Errorf("it expires after %s", left)
	}
	c, _ = Open(db)
	if _, role := c.Enter(Key{1}, nil); role != Lead || !c.Enabled() {
		t.Error("a restart must keep the settings and no answer")
	}
}

func TestMemoryIsBounded(t *testing.T) {
	c, _ := Open(storetest.New(t))
	c.Declare(&Settings{Enabled: true, TTL: time.Hour})
	for i := range 40 {
		answer(c, Key{byte(i)}, maxBytes/32)
	}
	answers := c.answers.Load()
	answers.CleanUp()
	if answers.WeightedSize() > maxBytes || answers.EstimatedSize() == 0 {
		t.Errorf("%d answers take %d bytes", answers.EstimatedSize(), answers.WeightedSize())
	}
}

func TestAFollowerSeesOnlyThePublishedAttemptAndItsFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := &Run{}
		go func() {
			run.Append([]byte("failed attempt"))
			run.Restart()
			run.Append([]byte("half"))
			run.Publish(Source{Model: "m"})
			time.Sleep(time.Second)
			run.end(io.ErrUnexpectedEOF)
		}()
		source, _ := run.Source(t.Context())
		if data, err := io.ReadAll(run.Reader(t.Context())); source.Model != "m" || string(data) != "half" || err == nil {
			t.Errorf("got %+v, %q, %v", source, data, err)
		}
	})
}
