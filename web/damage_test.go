package web_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"launchpad/internal/store"
)

// damageRollups leaves no sum of the ledger readable.
func (s *site) damageRollups() {
	s.t.Helper()
	err := s.DB.Update(func(tx *store.Tx) (err error) {
		rollups := tx.Bucket([]byte("rollups"))
		c := rollups.Cursor()
		for key, _ := c.First(); key != nil; key, _ = c.Next() {
			err = errors.Join(err, rollups.Put(key, []byte{0xFF}))
		}
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
}

func TestAReportThatMeetsDamageSaysWhatToDo(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	s.use("ci", time.Now())
	s.damageRollups()

	detail := s.api(http.StatusInternalServerError, "GET /usage?range=month", "").Get("detail").Str
	s.shows(detail, "the store is damaged", store.DamageAdvice)
	for _, path := range []string{"/usage", "/savings"} {
		s.shows(s.page(cookie, path), "The store is damaged", "launchpad backup restore")
	}
}

func TestTheStatusLeavesOutOnlyTheSumsThatAreDamaged(t *testing.T) {
	s := newSite(t)
	s.use("ci", time.Now())
	s.want(s.api(http.StatusOK, "GET /status/summary", ""), "today.requests", "1", "usage_error", "")
	s.damageRollups()

	summary := s.api(http.StatusOK, "GET /status/summary", "")
	s.want(summary, "models.0.name", `"coder"`, "today", "", "month", "", `concerns.#(check=="store").severity`, `"critical"`)
	s.shows(summary.Get("usage_error").Str, "damaged")
}

func TestTheOverviewLeavesOutOnlyTheSumsThatAreDamaged(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	s.use("ci", time.Now())
	s.damageRollups()

	page := s.page(cookie, "/")
	s.shows(page, "Needs attention", "launchpad backup restore", "Usage cannot be read", "Running", "coder", "GPUs", "Connect a coding agent")
	for _, untrue := range []string{"Spend today", "First steps", "Throughput"} {
		if strings.Contains(page, untrue) {
			t.Errorf("the page shows %q", untrue)
		}
	}
}
