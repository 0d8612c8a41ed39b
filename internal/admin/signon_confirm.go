package admin

import (
	"context"
	"errors"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/access/sso"
	"launchpad/internal/store/setting"
)

// confirmedFor is how long the provider's word on a person is taken without asking again, when a token is renewed.
const confirmedFor = time.Minute

// KeepConfirming asks the identity provider about each signed-in person once in a token's lifetime, until ctx ends.
// That ends the console sessions and the lasting tokens of someone whose account was disabled there.
func (g SignOn) KeepConfirming(ctx context.Context) {
	tick := time.NewTicker(confirmedFor)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-tick.C:
			if err := g.ConfirmDue(ctx, now); err != nil && ctx.Err() == nil {
				g.service.log.Warn("people's accounts were not checked with the identity provider", "error", err)
			}
		}
	}
}

// ConfirmDue is one round of KeepConfirming. It stops at the first sign that the provider is down.
func (g SignOn) ConfirmDue(ctx context.Context, now time.Time) error {
	s := g.service
	settings := s.signOn.Settings().Value
	if !settings.Enabled {
		return nil
	}
	people, err := s.directory.SignedIn(now)
	if err != nil {
		return err
	}
	var lastErr error
	for _, person := range people {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		err := s.confirm(ctx, person.ID, settings.TokenLifetime(), now)
		if _, isDown := errors.AsType[*sso.UnavailableError](err); isDown {
			return err
		}
		if err != nil && !errors.Is(err, access.ErrDenied) {
			lastErr = err
		}
	}
	return lastErr
}

// confirm checks that a person may still be signed in, and asks the provider if its word is older than maxAge.
// If they may not, it signs them out everywhere and returns access.ErrDenied. Any other error leaves them signed in.
func (s *Service) confirm(ctx context.Context, id string, maxAge time.Duration, now time.Time) error {
	// A provider may take a refresh token that is used twice for a stolen one, so one call for a person runs at a time, and to its end.
	_, err, _ := s.confirming.Do(id, func() (any, error) {
		person, _ := s.directory.Person(id)
		if person.Account.RefreshToken != nil && now.Sub(person.Account.Confirmed) >= maxAge {
			if err := s.askProvider(context.WithoutCancel(ctx), person, now); err != nil {
				return nil, err
			}
		}
		return nil, s.applyRules(id)
	})
	return err
}

// askProvider stores what the identity provider now says of a person.
func (s *Service) askProvider(ctx context.Context, asked access.Person, now time.Time) error {
	account := asked.Account
	identity, answer := s.signOn.Confirm(ctx, sso.Identity{Issuer: account.Issuer, Subject: account.Subject, Groups: account.Groups, RefreshToken: account.RefreshToken})
	account.Groups = identity.Groups
	account.RefreshToken = identity.RefreshToken
	switch {
	case answer == nil:
		account.Confirmed = now
	case errors.Is(answer, sso.ErrAccountEnded):
		account.Confirmed = time.Time{}
		account.RefreshToken = nil
		answer = nil
	}
	err := setting.ApplyUnaudited(s.db, func(change *setting.Change) error {
		person, _ := s.directory.Person(asked.ID)
		if person.HasLeft() || !person.Account.SignedIn.Equal(account.SignedIn) {
			return nil // What has happened since is newer than this answer.
		}
		person.Account = account
		_, err := s.directory.SavePerson(change, person)
		return err
	})
	return errors.Join(answer, err)
}

// applyRules moves a person's client to follow their groups, or signs them out and returns access.ErrDenied.
func (s *Service) applyRules(id string) error {
	var refusal error
	err := setting.Apply(s.db, access.System, func(change *setting.Change) error {
		person, _ := s.directory.Person(id)
		var placement sso.Placement
		placement, refusal = s.admit(person)
		switch {
		case refusal == nil:
			return s.saveInTeam(change, person, placement.Team)
		case errors.Is(refusal, ErrSignOnOff):
			return refusal
		case person.Account.Confirmed.IsZero():
			refusal = sso.ErrAccountEnded
		}
		s.directory.SignOutEverywhere(change, person, refusal.Error())
		return nil
	})
	if err == nil && refusal != nil {
		return access.ErrDenied
	}
	return err
}
