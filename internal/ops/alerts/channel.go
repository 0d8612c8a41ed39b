package alerts

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

const maxChannels = 500

// The kinds of channel.
const (
	Slack   = "slack"
	Teams   = "teams"
	Email   = "email"
	Webhook = "webhook"
)

// Kinds lists the kinds of channel.
var Kinds = []string{Slack, Teams, Email, Webhook}

// The topics that a channel can take.
const (
	Everything = "all"
	Budgets    = "budgets"
	Faults     = "faults"
)

// Topics lists the topics.
var Topics = []string{Everything, Budgets, Faults}

// ChannelSettings says where a channel leads, and which alerts it takes.
type ChannelSettings struct {
	Kind  string   `json:"kind" enum:"slack,teams,email,webhook"`
	Team  string   `json:"team,omitempty" doc:"The only team whose alerts it takes. Left out, it takes those of the whole box."`
	Topic string   `json:"topic,omitempty" enum:"all,budgets,faults" doc:"Left out, all. Faults belong to no team."`
	To    []string `json:"to,omitempty" doc:"The addresses of an email channel."`
}

// TypedChannel is a channel as an administrator gives it.
type TypedChannel struct {
	ChannelSettings
	URL string `json:"url,omitempty" doc:"For every kind but email. It is never shown back. Left out, a channel keeps the one that it has."`
}

// Channel is a named place to which alerts are sent, without its secrets.
type Channel struct {
	Name string `json:"name"`
	ChannelSettings
	Origin   string           `json:"origin,omitempty" doc:"The start of its URL."`
	Revision setting.Revision `json:"revision,omitempty"`
}

type channelRecord struct {
	Channel
	SealedURL []byte `json:"sealed_url,omitempty"`
	// SealedSecret signs what a webhook is sent.
	SealedSecret []byte `json:"sealed_secret,omitempty"`
}

var channelDefinition = setting.Definition[channelRecord]{Table: "alert_channels"}

// channelScope is the vault's scope for the secrets of channels.
const channelScope = "alert channel"

var channelName = regexp.MustCompile(`^[\p{L}\p{N}#][\p{L}\p{M}\p{N} ._#-]{0,63}$`)

func (c Channel) takes(event Event) bool {
	if c.Team != "" && names.Fold(c.Team) != names.Fold(event.Team) {
		return false
	}
	isFault := event.Concern != nil
	return c.Topic == Everything || isFault == (c.Topic == Faults)
}

// Describe says where the channel leads and what it takes.
func (c Channel) Describe() string {
	what := map[string]string{Everything: "budgets and faults", Budgets: "budgets", Faults: "faults"}[c.Topic]
	if c.Team != "" {
		what = "the budgets of " + c.Team
	}
	return fmt.Sprintf("%s, by %s to %s", what, c.Kind, cmp.Or(c.Origin, strings.Join(c.To, ", ")))
}

// Channels lists the channels by name.
func (w *Watcher) Channels() []Channel {
	channels := []Channel{}
	for _, stored := range w.channels.All() {
		channels = append(channels, shownChannel(stored))
	}
	slices.SortFunc(channels, func(a, b Channel) int { return cmp.Compare(names.Fold(a.Name), names.Fold(b.Name)) })
	return channels
}

// Channel returns the channel with that name.
func (w *Watcher) Channel(name string) (Channel, error) {
	stored := w.channels.Get(names.Fold(name))
	if !stored.Stored() {
		return Channel{}, problem.NotFound("there is no alert channel named %.80q", name)
	}
	return shownChannel(stored), nil
}

func shownChannel(stored setting.Current[channelRecord]) Channel {
	channel := stored.Value.Channel
	channel.Revision = stored.Revision
	return channel
}

// SetChannel adds or replaces a channel. For a webhook's new URL it makes a signing secret, which it returns this once.
func (w *Watcher) SetChannel(change *setting.Change, seen setting.Revision, name string, typed TypedChannel) (_ Channel, secret string, err error) {
	name = names.Tidy(name)
	if !channelName.MatchString(name) {
		return Channel{}, "", problem.Invalid("name", "must have from 1 to 64 letters, digits, spaces and . _ # -")
	}
	before := w.channels.Get(names.Fold(name))
	if before.Stored() && seen == setting.Unset {
		return Channel{}, "", problem.Conflict("name", "there is a channel named %q already", before.Value.Name)
	}
	if !before.Stored() && len(w.channels.All()) >= maxChannels {
		return Channel{}, "", problem.Conflict("", "there can be at most %d channels", maxChannels)
	}
	if err := w.completeChannel(&typed); err != nil {
		return Channel{}, "", err
	}

	var record channelRecord
	keepsURL := typed.URL == "" && typed.Kind == before.Value.Kind
	if keepsURL {
		record = before.Value
	} else if typed.Kind != Email {
		record, secret, err = w.sealChannel(typed)
		if err != nil {
			return Channel{}, "", err
		}
	}
	record.Name = name
	record.ChannelSettings = typed.ChannelSettings
	return record.Channel, secret, w.channels.Set(change, seen, names.Fold(name), record)
}

// completeChannel tidies a channel in place, and refuses one that could never be sent anything.
func (w *Watcher) completeChannel(typed *TypedChannel) (err error) {
	typed.URL = strings.TrimSpace(typed.URL)
	typed.Topic = cmp.Or(typed.Topic, Everything)
	typed.To, err = ParseAddresses("to", strings.Join(typed.To, "\n"))
	switch {
	case err != nil:
		return err
	case !slices.Contains(Kinds, typed.Kind):
		return problem.Invalid("kind", "must be one of %s", strings.Join(Kinds, ", "))
	case !slices.Contains(Topics, typed.Topic):
		return problem.Invalid("topic", "must be one of %s", strings.Join(Topics, ", "))
	case typed.Team != "" && typed.Topic == Faults:
		return problem.Invalid("topic", "faults belong to no team, so a team's channel takes only its budgets")
	case typed.Kind != Email && len(typed.To) > 0:
		return problem.Invalid("to", "only an email channel has addresses")
	case typed.Kind != Email:
		return nil
	case typed.URL != "":
		return problem.Invalid("url", "an email channel has addresses, and no URL")
	case len(typed.To) == 0:
		return problem.Invalid("to", "needs at least one address")
	case w.mailServer.Get().Value.Host == "":
		return problem.Conflict("kind", "an email channel needs a mail server; set that first")
	}
	return nil
}

func (w *Watcher) sealChannel(typed TypedChannel) (record channelRecord, secret string, err error) {
	if err := checkURL(typed.URL); err != nil {
		return record, "", err
	}
	record.Origin = Origin(typed.URL)
	record.SealedURL, err = w.Vault.Seal(typed.URL, channelScope)
	if err != nil || typed.Kind != Webhook {
		return record, "", err
	}
	secret = newSecret()
	record.SealedSecret, err = w.Vault.Seal(secret, channelScope)
	return record, secret, err
}

// RemoveChannel removes a channel. What is pending for it is not sent.
func (w *Watcher) RemoveChannel(change *setting.Change, seen setting.Revision, name string) error {
	return w.channels.Delete(change, seen, names.Fold(name))
}

func (w *Watcher) sendToChannel(ctx context.Context, name string, event Event) error {
	stored := w.channels.Get(names.Fold(name))
	channel := stored.Value
	// A channel that has moved to another team is not sent what was pending for the first.
	if !stored.Stored() || event.Type != testType && !channel.takes(event) {
		return errNoDestination
	}
	if channel.Kind == Email {
		return w.sendMail(ctx, channel.To, event, event.Page)
	}
	address, err := w.unseal(channel.SealedURL, channelScope)
	if err != nil {
		return err
	}
	switch channel.Kind {
	case Slack:
		return postToChat(ctx, address, slackMessage(w.text(event, event.Page)))
	case Teams:
		return postToChat(ctx, address, teamsMessage(event, w.ConsoleURL+event.Page))
	}
	secret, err := w.unseal(channel.SealedSecret, channelScope)
	if err != nil {
		return err
	}
	key, err := signingKey(secret)
	if err != nil {
		return err
	}
	return w.postToWebhook(ctx, address, key, event)
}
