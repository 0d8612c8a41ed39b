package admin_test

import (
	"strings"
	"testing"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/gateway/capture"
	"launchpad/internal/provider"
	"launchpad/internal/store/setting"
	"launchpad/meter"
)

func TestADeletedClientsTurnsPassToNobody(t *testing.T) {
	b := newBox(t)
	must(b.service.AddProvider(b.root, provider.New{Name: "far", Kind: provider.Compatible, BaseURL: "http://127.0.0.1:1/v1"}))
	if err := b.service.ChangeMemberPolicy(b.root, setting.Any, "", admin.PolicyChange{Providers: &[]string{"far"}}); err != nil {
		t.Fatal(err)
	}
	join := func(team string) (access.Key, admin.Principal) {
		key, secret, _ := b.addClient(t, team, "sam")
		return key, must(b.gate.KeyHolder(secret, time.Now())).SignedIn()
	}
	key, first := join("Payments")
	now := time.Now()
	id := meter.NewID(now).String()
	b.Captures.Save(capture.Turn{
		Summary: capture.Summary{ID: id, Time: now, Expires: now.Add(time.Hour), Team: "Payments", Client: "sam", Key: key.ID, Dialect: "chat"},
		Request: capture.Body{Text: `{"messages":[]}`},
	})
	b.spend(t, now, meter.Labels{meter.Client: "sam", meter.Conversation: "c1", meter.Traffic: meter.Production}, "1")

	shown := func(who admin.Principal) (count int) {
		if _, err := b.service.OwnCapturedTurn(who, id); err == nil {
			count++
		}
		if _, err := b.service.OwnConversation(who, "c1", ""); err == nil {
			count++
		}
		return count + len(must(b.service.OwnCaptures(who)).Turns) + must(b.service.OwnConversations(who, 0)).Total
	}
	refusesReplay := func(when string) {
		if _, err := b.service.ReplayTurn(t.Context(), b.root, id, "far/any"); err == nil || !strings.Contains(err.Error(), "may not go") {
			t.Errorf("%s, a replay on a provider gave %v", when, err)
		}
	}
	if got := shown(first); got != 4 {
		t.Errorf("the client is shown %d of its turn, its conversation and their lists", got)
	}
	must(b.service.StartCapture(b.root, admin.NewCapture{Client: "sam"}))
	if err := b.service.DeleteClient(b.root, setting.Any, "sam"); err != nil {
		t.Fatal(err)
	}
	if open := b.Captures.Windows(now); len(open) > 0 {
		t.Errorf("its capture is still on: %+v", open)
	}
	refusesReplay("once the client is deleted")

	time.Sleep(2 * time.Millisecond) // A client's age is kept in whole milliseconds.
	_, second := join("Research")
	refusesReplay("once another has its name")
	if got := shown(second); got != 0 {
		t.Errorf("a new client of that name is shown %d of them", got)
	}
}
