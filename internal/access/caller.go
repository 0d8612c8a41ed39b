package access

import (
	"errors"
	"sync/atomic"
	"time"

	"launchpad/meter"
	"launchpad/quota"
)

// The reasons why Authenticate refuses a secret. Their text is for the client.
var (
	ErrUnknownKey = errors.New("the API key is not known here")
	ErrExpiredKey = errors.New("the API key has expired")
	ErrRevokedKey = errors.New("the API key was revoked")
	// ErrSignedOut stands for both of those if the secret is a login's access token.
	ErrSignedOut = errors.New("your sign-in has ended; sign in again with /login or launchpad login")
	// ErrSuspended means that the key is good, but its client may not send requests.
	ErrSuspended = errors.New("this client was suspended by an administrator")
)

// Caller is the sender of a request. It is shared between requests and must
// not be changed.
type Caller struct {
	Team, Client, KeyID string
	User, Agent         string
	// Application and Environment are the key's pins; "" leaves them to the request.
	Application, Environment string
	// EndUserHeader is the header in which its requests name their end user, or "".
	EndUserHeader string
	// Salt is the secret that keeps this caller's prefix cache from others':
	// the client's, or its team's if the team shares its cache. It never leaves
	// the daemon: dialect.Sending derives from it what an engine is sent.
	Salt string
	// Weight is the client's share in the fair queue, at least 1.
	Weight int
	// Optimize asks for prompt optimization for the requests that do not say.
	Optimize bool

	allowed Allowed
}

// Reaching returns a copy of the caller that may reach just the named provider.
func (c Caller) Reaching(provider string) *Caller {
	c.allowed.Providers = []string{provider}
	return &c
}

// MayUse reports whether the caller may send requests to the named model.
func (c *Caller) MayUse(model string) bool { return c.allowed.MayUse(model) }

// MayReach reports whether the caller's requests may be sent to the named provider.
func (c *Caller) MayReach(provider string) bool { return c.allowed.MayReach(provider) }

// Models lists the only models that the caller may use. None means all.
func (c *Caller) Models() []string { return c.allowed.Models }

// Reaches reports whether any of the caller's requests could count against a target.
func (c *Caller) Reaches(target quota.Target) bool { return c.allowed.Reaches(target) }

// Labels is what the key says of its requests.
func (c *Caller) Labels() meter.Labels {
	return meter.Labels{
		meter.Team: c.Team, meter.Client: c.Client, meter.Key: c.KeyID, meter.User: c.User, meter.Agent: c.Agent,
		meter.Application: c.Application, meter.Environment: c.Environment,
	}
}

// grant is everything that one secret entitles its holder to.
type grant struct {
	caller    Caller
	expires   time.Time
	revoked   bool
	suspended bool
	isLogin   bool
	lastUsed  *atomic.Int64
}

// Authenticate returns the holder of secret, and notes the key's use. It takes no lock and does no I/O.
func (d *Directory) Authenticate(secret string, now time.Time) (*Caller, error) {
	g, err := d.grantOf(secret, now)
	if err != nil {
		return nil, err
	}
	if g.suspended {
		return nil, ErrSuspended
	}
	// Writing once a second at most keeps the cache line shared between cores.
	if second := now.Unix(); g.lastUsed.Load() < second {
		g.lastUsed.Store(second)
	}
	return &g.caller, nil
}

// Identify is Authenticate for someone who only looks, which is no use of the key. A suspended client may look.
func (d *Directory) Identify(secret string, now time.Time) (*Caller, error) {
	g, err := d.grantOf(secret, now)
	if err != nil {
		return nil, err
	}
	return &g.caller, nil
}

func (d *Directory) grantOf(secret string, now time.Time) (*grant, error) {
	found, ok := d.grants.Load(digestOf(secret))
	if !ok {
		return nil, ErrUnknownKey
	}
	g := found.(*grant)
	switch {
	case g.isLogin && (g.revoked || expired(g.expires, now)):
		return nil, ErrSignedOut
	case g.revoked:
		return nil, ErrRevokedKey
	case expired(g.expires, now):
		return nil, ErrExpiredKey
	}
	return g, nil
}

// expired reports whether a deadline, which is zero for "never", has passed.
func expired(deadline, now time.Time) bool {
	return !deadline.IsZero() && !now.Before(deadline)
}

// publishLocked makes the next request with any of keys see their current state.
func (d *Directory) publishLocked(keys ...*liveKey) {
	for _, key := range keys {
		k := key.record
		client := d.clients[Fold(k.Client)]
		salt := client.Salt
		if team := d.teams[Fold(client.Team)]; team.ShareCache {
			salt = team.Salt
		}
		d.publishSecrets(k, grant{
			caller: Caller{
				Team: client.Team, Client: k.Client, KeyID: k.ID, User: k.User, Agent: k.Agent,
				Application: k.Application, Environment: k.Environment, EndUserHeader: k.EndUserHeader,
				Salt: salt, Weight: client.Weight, Optimize: client.Optimize, allowed: d.Allowed(client.ClientSettings),
			},
			expires:   k.Expires,
			revoked:   !k.Revoked.IsZero(),
			suspended: client.Suspended,
			isLogin:   k.Origin == OriginLogin,
			lastUsed:  &key.lastUsed,
		})
	}
}

// publishSecrets gives each secret that a key has had as much of its grant as is left to that secret.
func (d *Directory) publishSecrets(key keyRecord, whole grant) {
	d.grants.Store(key.Digest, &whole)
	for _, secret := range key.Temporary {
		temporary := whole
		temporary.expires = secret.Until
		d.grants.Store(secret.Digest, &temporary)
	}
	for _, old := range key.Retired {
		if indexOfSecret(key.Temporary, old) < 0 {
			d.grants.Store(old, &grant{revoked: true})
		}
	}
}
