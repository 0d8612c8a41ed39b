package admin_test

import (
	"testing"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/store/setting"
)

func TestALeadCannotResumeALeaversClient(t *testing.T) {
	const leaver = "ann@example.com"
	b := newBox(t)
	b.addClient(t, "Payments", leaver)
	must(b.service.Offboard(b.root, leaver))
	_, secret, err := b.service.CreateToken(b.root, "lead", access.RoleLead, "Payments")
	if err != nil {
		t.Fatal(err)
	}
	resume := admin.ClientChange{Suspended: new(false)}
	if _, err := b.service.UpdateClient(must(b.gate.TokenHolder(secret)), setting.Any, leaver, resume); !isForbidden(err) {
		t.Errorf("got %v", err)
	}
	must(b.service.UpdateClient(b.root, setting.Any, leaver, resume))
}
