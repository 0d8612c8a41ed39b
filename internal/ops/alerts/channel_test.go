package alerts

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
)

// hangingHost never answers the rig's requests.
const hangingHost = "hangs.test"

func (r *rig) setChannel(name, address string, settings ChannelSettings) (secret string, err error) {
	return settingtest.Make(r.db, func(change *setting.Change) (string, error) {
		_, secret, err := r.SetChannel(change, setting.Any, name, TypedChannel{settings, address})
		return secret, err
	})
}

func (r *rig) setMailServer(typed TypedMailServer) (MailServer, error) {
	return settingtest.Make(r.db, func(change *setting.Change) (MailServer, error) {
		return r.SetMailServer(change, setting.Any, typed)
	})
}

// posted returns the bodies that have been posted, by host.
func (r *rig) posted() map[string][]gjson.Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	bodies := map[string][]gjson.Result{}
	for _, req := range r.got {
		bodies[req.URL.Host] = append(bodies[req.URL.Host], gjson.ParseBytes(must(io.ReadAll(must(req.GetBody())))))
	}
	return bodies
}

func TestAChannelTakesOnlyItsTeamAndItsTopic(t *testing.T) {
	withRig(t, func(r *rig) {
		for name, settings := range map[string]ChannelSettings{
			"box": {}, "budgets": {Topic: Budgets}, "faults": {Topic: Faults}, "payments": {Team: "payments"}, "search": {Team: "Search"},
		} {
			settings.Kind = Slack
			must(r.setChannel(name, "https://"+name, settings))
		}
		r.use(80)
		r.watchModel().Store(true)
		pass(time.Hour)
		for name, want := range map[string]int{"box": 2, "budgets": 1, "faults": 1, "payments": 1, "search": 0} {
			if got := len(r.posted()[name]); got != want {
				t.Errorf("%s got %d alerts, want %d", name, got, want)
			}
		}
	})
}

func TestEachServiceGetsItsOwnFormatAndNoMarkup(t *testing.T) {
	withRig(t, func(r *rig) {
		const message = "<!channel> [click](http://elsewhere) & more"
		must(r.setChannel("a", "https://slack", ChannelSettings{Kind: Slack}))
		must(r.setChannel("b", "https://teams", ChannelSettings{Kind: Teams}))
		secret := must(r.setChannel("c", "https://signed", ChannelSettings{Kind: Webhook}))
		must(r.SetWebhook("https://webhook", ""))
		must(0, r.Announce("Payments", "raise.requested", message, "/clients"))
		pass(time.Second)

		posted := r.posted()
		for _, host := range []string{"slack", "signed", "webhook"} {
			if text := posted[host][0].Get("text").Str; text != "&lt;!channel&gt; [click](http://elsewhere) &amp; more\nhttps://box/clients" {
				t.Errorf("%s got %q", host, text)
			}
		}
		card := posted["teams"][0].Get("attachments.0.content")
		if card.Get("body.0.inlines.0.text").Str != message || card.Get("actions.0.url").Str != "https://box/clients" {
			t.Errorf("the card is %s", card)
		}
		for _, req := range r.got {
			if req.URL.Host == "signed" {
				must(0, must(webhooks.NewWebhook(secret)).Verify([]byte(posted["signed"][0].Raw), req.Header))
			}
		}
	})
}

func TestAReceiverThatHangsDelaysNoOther(t *testing.T) {
	withRig(t, func(r *rig) {
		must(r.setChannel("a", "https://"+hangingHost+"/token", ChannelSettings{Kind: Slack}))
		must(r.setChannel("b", "https://well", ChannelSettings{Kind: Slack}))
		r.use(80)
		r.use(20)
		if got := len(r.posted()["well"]); got != 2 {
			t.Errorf("%d alerts arrived at once", got)
		}
		pass(giveUpAfter + 2*lastRetry)
		alert := r.List()[0]
		if shown := fmt.Sprint(alert.Others, r.Channels()); alert.State() != Failed || strings.Contains(shown, "token") {
			t.Errorf("the alert is %s: %s", alert.State(), shown)
		}
	})
}

func TestAChannelThatMovesToAnotherTeamIsNotSentTheFirstOnesAlerts(t *testing.T) {
	withRig(t, func(r *rig) {
		must(r.setChannel("team", "https://"+hangingHost, ChannelSettings{Kind: Slack, Team: "Payments"}))
		r.use(80)
		must(r.setChannel("team", "https://search", ChannelSettings{Kind: Slack, Team: "Search"}))
		pass(time.Hour)
		if len(r.posted()) != 0 || r.List()[0].State() != NotSent {
			t.Errorf("posted %v", r.posted())
		}
	})
}

// The clock of the test starts at midnight on Saturday, 1 January 2000.
func TestAnAlertSaysWhenTheLimitRunsOut(t *testing.T) {
	withRig(t, func(r *rig) {
		pass(8 * time.Hour)
		r.use(80)
		r.use(20)
		pass(36 * time.Hour)
		r.use(80)
		var outlooks []string
		for _, alert := range r.List() {
			_, outlook, _ := strings.Cut(alert.Message, "is used. ")
			outlooks = append(outlooks, outlook)
		}
		want := []string{
			"At this pace it lasts until it resets on Mon, Jan 3 at 00:00 UTC.",
			"It resets on Sun, Jan 2 at 00:00 UTC.",
			"At this pace it runs out on Sat, Jan 1 at 10:00 UTC. It resets on Sun, Jan 2 at 00:00 UTC.",
		}
		if !slices.Equal(outlooks, want) {
			t.Errorf("got %q", outlooks)
		}
	})
}

func TestAFaultThatARestartCuresIsReportedAsOver(t *testing.T) {
	withRig(t, func(r *rig) {
		must(r.SetWebhook("http://127.0.0.1/hook", ""))
		r.raiseHealth([]Event{healthEvent(FaultBegan, "coder has failed.", failedModel(), time.Now())}, time.Now())
		pass(time.Second)
		r.restart()
		r.watchModel()
		pass(time.Hour)
		r.wantsTypes("health.recovered", "health.critical")
	})
}

func TestAMailServerIsReadAsItIsTypedAndKeepsItsPasswordToItself(t *testing.T) {
	withRig(t, func(r *rig) {
		server := MailServer{Host: " smtp.example.com:465 ", Username: "box", From: "Launchpad <box@example.com>"}
		if got := must(r.setMailServer(TypedMailServer{server, "secret"})); got.Port != 465 || got.Encryption != ImplicitTLS {
			t.Errorf("got %+v", got)
		}
		must(r.setMailServer(TypedMailServer{MailServer: server}))
		if stored := r.mailServer.Get().Value; must(r.unseal(stored.SealedPassword, stored.account())) != "secret" {
			t.Error("the password was lost")
		}
		for field, edit := range map[string]func(*MailServer){
			"password":   func(s *MailServer) { s.Host = "elsewhere.example.com:465" },
			"host":       func(s *MailServer) { s.Host = "smtp://smtp.example.com" },
			"encryption": func(s *MailServer) { s.Encryption = NoEncryption },
			"from":       func(s *MailServer) { s.From = "box@example.com\r\nBcc: x@example.com" },
		} {
			edited := server
			edit(&edited)
			if _, err := r.setMailServer(TypedMailServer{MailServer: edited}); !strings.HasPrefix(fmt.Sprint(err), field+":") {
				t.Errorf("%s: got %v", field, err)
			}
		}
	})
}

func TestAChannelThatCouldNotWorkIsRefusedByField(t *testing.T) {
	withRig(t, func(r *rig) {
		for field, typed := range map[string]TypedChannel{
			"url":   {ChannelSettings{Kind: Slack}, ""},
			"to":    {ChannelSettings{Kind: Email, To: []string{"ops at example"}}, ""},
			"kind":  {ChannelSettings{Kind: Email, To: []string{"ops@example.com"}}, ""},
			"topic": {ChannelSettings{Kind: Teams, Team: "Payments", Topic: Faults}, "https://teams"},
		} {
			if _, err := r.setChannel("ops", typed.URL, typed.ChannelSettings); !strings.HasPrefix(fmt.Sprint(err), field+":") {
				t.Errorf("%s: got %v", field, err)
			}
		}
	})
}

func TestAddressesAreReadAsMailProgramsCopyThem(t *testing.T) {
	got := must(ParseAddresses("to", "\"Ops, On Call\" <b@example.com>; a@example.com,c@example.com,\r\n a@example.com;"))
	if !slices.Equal(got, []string{"a@example.com", "b@example.com", "c@example.com"}) {
		t.Error(got)
	}
}
