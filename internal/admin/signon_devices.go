package admin

import (
	"cmp"
	"context"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/access/sso"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

const (
	// loginLifetime is how long a device stays signed in while the identity provider goes on vouching for its holder.
	loginLifetime = 30 * 24 * time.Hour
	// uncheckedLoginLifetime replaces it if the provider gave no refresh token to ask with.
	uncheckedLoginLifetime = 7 * 24 * time.Hour
)

// DeviceTokens is what a device gets when it signs in or renews its token.
type DeviceTokens struct {
	access.LoginTokens
	Email string
}

// StartDevice returns the codes with which a device waits for a person's approval.
func (g SignOn) StartDevice(device sso.Device, now time.Time) (deviceCode, userCode string, err error) {
	if !g.Enabled() {
		return "", "", ErrSignOnOff
	}
	device.Program = cmp.Or(access.Shorten(device.Program), "An unnamed program")
	return g.service.devices.Start(device, now)
}

// CollectTokens signs in a device whose code has been approved.
func (g SignOn) CollectTokens(deviceCode string, now time.Time) (DeviceTokens, error) {
	s := g.service
	device, approver, err := s.devices.Collect(deviceCode, now)
	if err != nil {
		return DeviceTokens{}, err
	}
	person, _ := s.directory.Person(approver)
	tokens := DeviceTokens{Email: person.Email}
	err = setting.Apply(s.db, person.Email, func(change *setting.Change) (err error) {
		person, _ := s.directory.Person(approver) // They may have been offboarded a moment ago.
		if _, err := s.admit(person); err != nil {
			return err
		}
		login := access.KeySettings{Label: device.Program, Expires: now.Add(loginLifetime)}
		if person.Account.RefreshToken == nil {
			login.Expires = now.Add(uncheckedLoginLifetime)
		}
		tokenExpires := s.tokenEnd(now)
		if device.WantsKey {
			tokenExpires = login.Expires
		}
		tokens.LoginTokens, err = s.directory.CreateLogin(change, person, login, tokenExpires, now)
		return err
	})
	return tokens, err
}

func (s *Service) tokenEnd(now time.Time) time.Time {
	return now.Add(s.signOn.Settings().Value.TokenLifetime())
}

// RefreshTokens renews a device's token if the identity provider still vouches for its holder.
// access.ErrDenied means that the device must sign in again. After any other error it can try later.
func (g SignOn) RefreshTokens(ctx context.Context, refreshToken string, now time.Time) (DeviceTokens, error) {
	s := g.service
	person, err := s.directory.LoginHolder(refreshToken, now)
	if err != nil {
		return DeviceTokens{}, err
	}
	if !g.Enabled() {
		return DeviceTokens{}, access.ErrDenied
	}
	if err := s.confirm(ctx, person.ID, confirmedFor, now); err != nil {
		return DeviceTokens{}, err
	}
	tokens, err := s.directory.RefreshLogin(refreshToken, s.tokenEnd(now), now)
	return DeviceTokens{tokens, person.Email}, err
}

// SignOutDevice ends the sign-in that has an access or refresh token, if any has.
func (g SignOn) SignOutDevice(token string, now time.Time) error {
	return g.service.directory.EndLogin(token, now)
}

// WaitingDevice returns the device that shows a code, for its person to look at before deciding. The caller limits its rate.
func (s *Service) WaitingDevice(who Principal, userCode string) (sso.DeviceRequest, error) {
	if _, err := s.personOf(who); err != nil {
		return sso.DeviceRequest{}, err
	}
	return s.devices.Waiting(userCode, s.now())
}

// DecideDevice signs the device that shows a code in as the principal, or turns it away. The caller limits its rate.
func (s *Service) DecideDevice(who Principal, userCode string, approve bool) error {
	person, err := s.personOf(who)
	if err != nil {
		return err
	}
	if !approve {
		return s.devices.Decide(userCode, "", s.now())
	}
	return s.devices.Decide(userCode, person.ID, s.now())
}

// personOf returns the person who has signed in as the principal.
func (s *Service) personOf(who Principal) (access.Person, error) {
	person, found := s.directory.Person(who.person)
	if !found {
		return person, problem.Forbidden("only someone who has signed in through the identity provider can do this")
	}
	return person, nil
}
