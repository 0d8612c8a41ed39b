package alerts

import (
	"context"
	"fmt"

	gomail "github.com/wneessen/go-mail"
)

// developerPage is where a developer sees their own budget.
const developerPage = "/me"

// sendMail mails an event as plain text, with a link to a page.
func (w *Watcher) sendMail(ctx context.Context, to []string, event Event, page string) error {
	server := w.mailServer.Get().Value
	if server.Host == "" {
		return errNoDestination
	}
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	if err := message.From(server.From); err != nil {
		return err
	}
	if err := message.To(to...); err != nil {
		return err
	}
	message.Subject(event.subject())
	message.SetBodyString(gomail.TypeTextPlain, w.text(event, page)+"\n")
	message.SetGenHeader("Auto-Submitted", "auto-generated") // RFC 3834: no out-of-office reply is sent to this.

	smtp, err := w.mailClient(server)
	if err != nil {
		return err
	}
	return smtp.DialAndSendWithContext(ctx, message)
}

func (w *Watcher) mailClient(server mailRecord) (*gomail.Client, error) {
	options := []gomail.Option{gomail.WithPort(server.Port), gomail.WithTimeout(sendTimeout)}
	switch server.Encryption {
	case ImplicitTLS:
		options = append(options, gomail.WithSSL())
	case StartTLS:
		options = append(options, gomail.WithTLSPolicy(gomail.TLSMandatory))
	case NoEncryption:
		options = append(options, gomail.WithTLSPolicy(gomail.NoTLS))
	}
	if server.Username != "" {
		password, err := w.unseal(server.SealedPassword, server.account())
		if err != nil {
			return nil, err
		}
		options = append(options, gomail.WithSMTPAuth(gomail.SMTPAuthAutoDiscover), gomail.WithUsername(server.Username), gomail.WithPassword(password))
	}
	return gomail.NewClient(server.Host, options...)
}

// subject is the one line that stands for an event in a mailbox.
func (e Event) subject() string {
	switch {
	case e.Limit != nil:
		return fmt.Sprintf("Launchpad: %s is at %d%% of a limit", e.Limit.Owner, e.Threshold)
	case e.Type == FaultBegan:
		return fmt.Sprintf("Launchpad fault: %.120s", e.Concern.Sentence())
	case e.Type == FaultEnded:
		return fmt.Sprintf("Launchpad recovered: %.120s", e.Concern.Subject)
	}
	return fmt.Sprintf("Launchpad: %.120s", e.Message)
}
