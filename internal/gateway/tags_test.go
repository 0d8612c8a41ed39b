package gateway

import (
	"fmt"
	"testing"
	"time"

	"launchpad/meter"
	"launchpad/quota"
	"launchpad/quota/quotatest"
)

func TestAClientsTagsAreBoundedEachDay(t *testing.T) {
	b := newBox(t)
	enforcer, now := b.gateway.enforcer.Enforcer, time.Now()
	limit := must(quota.TypedLimit{Dimension: "cost", Window: "day", Amount: "1"}.Parse())
	if err := quotatest.SetLimits(b.db, enforcer, quota.Owner{Scope: quota.Application, Name: "Billing"}, []quota.Limit{limit}, now); err != nil {
		t.Fatal(err)
	}
	tags := newTags(enforcer)
	label := func(reported string, at time.Time) string {
		labels := meter.Labels{meter.Client: "ci"}
		tags.report(&labels, meter.Application, reported, at)
		return labels[meter.Application]
	}
	yearAhead := now.AddDate(1, 0, 0)
	for i := range maxTagValues {
		label(fmt.Sprint(i), yearAhead)
	}
	for reported, want := range map[string]string{"7": "7", "new": overflowTag, "bILLing": "Billing"} {
		if got := label(reported, yearAhead); got != want {
			t.Errorf("%s counts as %s, want %s", reported, got, want)
		}
	}
	if got := label("new", now); got != "new" {
		t.Errorf("once the clock is put right, a new tag counts as %s", got)
	}
}
