package web_test

import (
	"strings"
	"testing"
	"time"

	"launchpad/meter"
)

func TestAReceiptIsVoidedFromItsPage(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	row := &meter.Row{Clamped: true}
	s.commit(row, "coder", time.Now())
	path := "/requests/" + row.ID.String()
	s.shows(s.page(cookie, path), "Void request", "more than this request could have used")

	s.shows(s.submit(cookie, path, "do=void-request&reason="), "say why the request should not count")
	s.submit(cookie, path, "do=void-request&reason=a+test+run")
	page := s.page(cookie, path)
	s.shows(page, "Voided by", "a test run", "no longer count")
	if strings.Contains(page, "Void request") {
		t.Error("a void request can be voided again")
	}
	s.shows(s.page(cookie, "/activity"), "Voided the request", "a test run")
}
