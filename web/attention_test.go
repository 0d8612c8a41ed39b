package web_test

import (
	"testing"
	"time"
)

func TestTheAPIListsWhatTheOverviewCallsAttentionTo(t *testing.T) {
	s := newSite(t)
	s.want(s.api(200, "GET /status/attention", ""), `concerns.#(subject=="a/b")#`, "[]")
	s.api(201, "POST /clients", `{"name":"a/b"}`)
	s.use("a/b", time.Now())
	s.api(200, "PUT /clients/a%2Fb/limits", `{"limits":[{"dimension":"requests","window":"month","amount":"1"}]}`)
	concern := s.api(200, "GET /status/attention", "").Get(`concerns.#(subject=="a/b")`)
	s.want(concern, "severity", `"warning"`, "page", `"/clients/a%2Fb"`)
	s.shows(concern.Get("text").Str, "has used up its")
	s.shows(s.page(s.signIn(), "/"), `<a href="/clients/a%2Fb">a/b</a> has used up its`)
}
