package e2e

import (
	"net/http"
	"strings"
	"testing"

	"launchpad/test/harness"
)

func TestStatusTheDoctorAndTheAPITellOfTheSameConcerns(t *testing.T) {
	b := newBox(t, richReply)
	b.Admin(http.MethodPut, "/limits", object{"scope": "client", "name": "ci", "limits": []object{{"dimension": "requests", "window": "month", "amount": "1"}}})
	want(t, b.askFor("coder"), http.StatusOK)
	b.Run("limit", "enforce", "off")

	attention := b.Admin(http.MethodGet, "/status/attention", nil)
	want(t, attention, http.StatusOK, "Enforcement", "has used up its")
	status := harness.Response{Body: b.Run("status")}
	doctor := harness.Response{Body: b.Run("doctor")} // Warnings leave the exit status at 0.
	for _, concern := range attention.Get(`concerns.#(check=="limits")#`).Array() {
		// What follows a comma may hold a time, which moves on.
		sentence, _, _ := strings.Cut(concern.Get("subject").Str+" "+concern.Get("text").Str, ",")
		want(t, status, 0, "! "+sentence)
		want(t, doctor, 0, strings.TrimSuffix(sentence, "."), concern.Get("fix").Str)
	}
	equal(t, "concerns about limits", attention.Get(`concerns.#(check=="limits")#|#`).Int(), 2)
}
