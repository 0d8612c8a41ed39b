package admin

import (
	"context"

	"launchpad/internal/base/problem"
	"launchpad/internal/ops/alerts"
	"launchpad/internal/store/setting"
)

// AlertChannels lists the channels to which alerts are sent.
func (s *Service) AlertChannels(who Principal) ([]alerts.Channel, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.alerts.Channels(), nil
}

// SetAlertChannel adds or replaces a channel. It returns a webhook's new signing secret this once.
// A channel is a way out of the box, so a team's lead cannot set one.
func (s *Service) SetAlertChannel(who Principal, seen setting.Revision, name string, typed alerts.TypedChannel) (channel alerts.Channel, secret string, err error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return channel, "", err
	}
	err = s.apply(who, func(change *setting.Change) (err error) {
		if typed.Team != "" {
			team, err := s.directory.Team(typed.Team)
			if err != nil {
				return problem.Invalid("team", "%v", err)
			}
			typed.Team = team.Name
		}
		channel, secret, err = s.alerts.SetChannel(change, seen, name, typed)
		if change.Modified() {
			change.Log("channel.update", channel.Name, channel.Describe())
		}
		return err
	})
	if err != nil {
		return channel, "", err
	}
	channel, err = s.alerts.Channel(name)
	return channel, secret, err
}

// RemoveAlertChannel removes a channel.
func (s *Service) RemoveAlertChannel(who Principal, seen setting.Revision, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error {
		channel, err := s.alerts.Channel(name)
		if err != nil {
			return err
		}
		return s.removeAlertChannel(change, seen, channel)
	})
}

func (s *Service) removeAlertChannel(change *setting.Change, seen setting.Revision, channel alerts.Channel) error {
	change.Log("channel.delete", channel.Name, channel.Describe())
	return s.alerts.RemoveChannel(change, seen, channel.Name)
}

// alertChannelsOf lists a team's channels, which go when the team does.
func (s *Service) alertChannelsOf(team string) (channels []alerts.Channel) {
	for _, channel := range s.alerts.Channels() {
		if channel.Team == team {
			channels = append(channels, channel)
		}
	}
	return channels
}

// TestAlertChannel sends a channel a test event, and waits for its answer.
func (s *Service) TestAlertChannel(ctx context.Context, who Principal, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	channel, err := s.alerts.Channel(name)
	if err != nil {
		return err
	}
	return s.alerts.Test(ctx, alerts.Delivery{Channel: channel.Name})
}

// MailServer reads the server through which alerts are mailed.
func (s *Service) MailServer(who Principal) (setting.Current[alerts.MailServer], error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return setting.Current[alerts.MailServer]{}, err
	}
	return s.alerts.MailServer(), nil
}

// SetMailServer says how alerts are mailed.
func (s *Service) SetMailServer(who Principal, seen setting.Revision, typed alerts.TypedMailServer) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error {
		before := s.alerts.MailServer().Value
		after, err := s.alerts.SetMailServer(change, seen, typed)
		if change.Modified() {
			change.Log("mail.update", "alerts", fromTo(before.Describe(), after.Describe()))
		}
		return err
	})
}

// RemoveMailServer stops all mail.
func (s *Service) RemoveMailServer(who Principal, seen setting.Revision) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error {
		if before := s.alerts.MailServer(); before.Stored() {
			change.Log("mail.update", "alerts", fromTo(before.Value.Describe(), ""))
		}
		return s.alerts.RemoveMailServer(change, seen)
	})
}

// TestMailServer mails a test to one address, and waits until the server has taken it.
func (s *Service) TestMailServer(ctx context.Context, who Principal, to string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	addresses, err := alerts.ParseAddresses("to", to)
	if err != nil {
		return err
	}
	if len(addresses) != 1 {
		return problem.Invalid("to", "must be one e-mail address")
	}
	return s.alerts.Test(ctx, alerts.Delivery{Developer: addresses[0]})
}
