package alerts

import (
	"cmp"
	"net"
	"net/mail"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

const maxAddresses = 50

// The ways to protect the connection to a mail server.
const (
	StartTLS     = "starttls"
	ImplicitTLS  = "tls"
	NoEncryption = "none"
)

var usualPorts = map[string]int{StartTLS: 587, ImplicitTLS: 465, NoEncryption: 25}

// MailServer is the SMTP server through which alerts are mailed.
type MailServer struct {
	Host            string `json:"host" doc:"Empty while there is no mail server."`
	Port            int    `json:"port,omitempty" doc:"Left out, it is 587, 465 or 25, by the encryption."`
	Encryption      string `json:"encryption,omitempty" enum:"starttls,tls,none" doc:"Left out, it is tls on port 465, and starttls on any other."`
	Username        string `json:"username,omitempty"`
	From            string `json:"from"`
	NotToDevelopers bool   `json:"not_to_developers,omitempty" doc:"Whether developers are spared the mail about their own budgets."`
}

// TypedMailServer is a mail server as an administrator gives it.
type TypedMailServer struct {
	MailServer
	Password string `json:"password,omitempty" doc:"It is never shown back. Left out, it stays, unless the server or the username changes."`
}

type mailRecord struct {
	MailServer
	SealedPassword []byte `json:"sealed_password,omitempty"`
}

var mailDefinition = setting.Definition[mailRecord]{Table: "alert_mail_server"}

var hostName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,253}$`)

// Address is the server's host and port, or "" if there is no server.
func (s MailServer) Address() string {
	if s.Host == "" {
		return ""
	}
	return net.JoinHostPort(s.Host, strconv.Itoa(s.Port))
}

// Describe says how mail is sent, or "" if it is not.
func (s MailServer) Describe() string {
	if s.Host == "" {
		return ""
	}
	parts := []string{s.Address(), "encryption " + s.Encryption, "from " + s.From}
	if s.Username != "" {
		parts = append(parts, "as "+s.Username)
	}
	if s.NotToDevelopers {
		parts = append(parts, "not to developers")
	}
	return strings.Join(parts, ", ")
}

// account is the vault's scope for the password, so that it cannot be sent to another server.
func (s MailServer) account() string { return "mail " + s.Username + " at " + s.Address() }

// MailServer returns the mail server, without its password.
func (w *Watcher) MailServer() setting.Current[MailServer] {
	return setting.Convert(w.mailServer.Get(), func(r mailRecord) MailServer { return r.MailServer })
}

// SetMailServer says how alerts are mailed, and returns the server as it will be stored.
func (w *Watcher) SetMailServer(change *setting.Change, seen setting.Revision, typed TypedMailServer) (_ MailServer, err error) {
	record := mailRecord{MailServer: typed.MailServer}
	if err := record.complete(); err != nil {
		return MailServer{}, err
	}
	before := w.mailServer.Get().Value
	switch {
	case record.Username == "" && typed.Password != "":
		err = problem.Invalid("username", "is required with a password")
	case record.Username == "":
	case typed.Password != "":
		record.SealedPassword, err = w.Vault.Seal(typed.Password, record.account())
	case record.account() == before.account():
		record.SealedPassword = before.SealedPassword
	default:
		err = problem.Invalid("password", "is required for a new server or username")
	}
	if err != nil {
		return MailServer{}, err
	}
	return record.MailServer, w.mailServer.Set(change, seen, record)
}

// complete tidies the server in place, and fills in its defaults. The host may be typed with its port.
func (s *MailServer) complete() error {
	s.Host = strings.TrimSpace(s.Host)
	s.Username = strings.TrimSpace(s.Username)
	s.From = strings.TrimSpace(s.From)
	if host, port, err := net.SplitHostPort(s.Host); err == nil {
		s.Host = host
		s.Port, err = strconv.Atoi(port)
		if err != nil {
			return problem.Invalid("host", "must be a name such as smtp.example.com, with or without :PORT")
		}
	}
	if s.Encryption == "" && s.Port == usualPorts[ImplicitTLS] {
		s.Encryption = ImplicitTLS
	}
	s.Encryption = cmp.Or(s.Encryption, StartTLS)
	s.Port = cmp.Or(s.Port, usualPorts[s.Encryption])

	_, fromErr := mail.ParseAddress(s.From)
	switch {
	case !hostName.MatchString(s.Host) && net.ParseIP(s.Host) == nil:
		return problem.Invalid("host", "must be a name such as smtp.example.com, with or without :PORT")
	case usualPorts[s.Encryption] == 0:
		return problem.Invalid("encryption", "must be starttls, tls or none")
	case s.Port < 1 || s.Port > 65535:
		return problem.Invalid("port", "must be from 1 to 65535")
	case s.Encryption == NoEncryption && s.Username != "":
		return problem.Invalid("encryption", "is required with a username, or the password could be read on the network")
	case fromErr != nil:
		return problem.Invalid("from", "%.80q is not an e-mail address", s.From)
	}
	return nil
}

// RemoveMailServer stops all mail. It refuses while a channel needs the server.
func (w *Watcher) RemoveMailServer(change *setting.Change, seen setting.Revision) error {
	for _, channel := range w.Channels() {
		if channel.Kind == Email {
			return problem.Conflict("", "the channel %q sends mail through this server; remove that first", channel.Name)
		}
	}
	return w.mailServer.Reset(change, seen)
}

// ParseAddresses reads e-mail addresses as they are pasted from a mail program, between commas, semicolons or lines.
func ParseAddresses(field, typed string) (addresses []string, err error) {
	isSeparator := func(r rune) bool { return r == ';' || r == '\n' }
	for part := range strings.FieldsFuncSeq(typed, isSeparator) {
		part = strings.Trim(strings.TrimSpace(part), ",")
		if part == "" {
			continue
		}
		list, err := mail.ParseAddressList(part)
		if err != nil {
			return nil, problem.Invalid(field, "%.80q is not an e-mail address; put commas between several", part)
		}
		for _, parsed := range list {
			addresses = append(addresses, parsed.Address)
		}
	}
	slices.Sort(addresses)
	addresses = slices.Compact(addresses)
	if len(addresses) > maxAddresses {
		return nil, problem.Invalid(field, "can have at most %d addresses", maxAddresses)
	}
	return addresses, nil
}
