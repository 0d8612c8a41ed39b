// Package oauth serves the OAuth device flow (RFC 8628), with which Claude Code's
// /login and launchpad login sign in. The console has the page that approves a device.
package oauth

import (
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"launchpad/internal/access"
	"launchpad/internal/access/sso"
	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/internal/base/problem"
	"launchpad/web/serve"
)

const (
	deviceGrant  = "urn:ietf:params:oauth:grant-type:device_code"
	refreshGrant = "refresh_token"

	// The bounds of a form, which anyone may send.
	maxFormBytes = 16 << 10
	maxFormTime  = 30 * time.Second
)

// Deps is what the flow is served from.
type Deps struct {
	SignOn admin.SignOn
	Log    *slog.Logger
	// Origin returns the daemon's address, for handing to the sender of a request.
	Origin func(*http.Request) string
}

type server struct{ Deps }

// Register adds the routes.
func Register(router *gin.RouterGroup, deps Deps) {
	s := server{deps}
	router.GET(pages.OAuthMetadata, s.describe)
	router.POST(pages.OAuthDevice, s.withForm(s.startDevice))
	router.POST(pages.OAuthToken, s.withForm(s.issueTokens))
	router.POST(pages.OAuthRevoke, s.withForm(s.revoke))
}

// describe answers with the authorization server's metadata (RFC 8414).
func (s server) describe(c *gin.Context) {
	if !s.SignOn.Enabled() {
		refuse(c, http.StatusNotFound, "not_found", admin.ErrSignOnOff.Error())
		return
	}
	origin := s.Origin(c.Request)
	c.JSON(http.StatusOK, gin.H{
		"issuer":                                origin,
		"device_authorization_endpoint":         origin + pages.OAuthDevice,
		"token_endpoint":                        origin + pages.OAuthToken,
		"revocation_endpoint":                   origin + pages.OAuthRevoke,
		"grant_types_supported":                 []string{deviceGrant, refreshGrant},
		"response_types_supported":              []string{},
		"token_endpoint_auth_methods_supported": []string{"none"},
	})
}

// A handler that returns an error has written nothing.
type handler func(c *gin.Context, form url.Values, now time.Time) error

func (s server) withForm(handle handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, maxFormBytes)
		// Setting the deadline fails only on a closed connection.
		_ = http.NewResponseController(c.Writer).SetReadDeadline(time.Now().Add(maxFormTime))
		if err := c.Request.ParseForm(); err != nil {
			refuse(c, http.StatusBadRequest, "invalid_request", "the body must be a form of at most 16 KiB")
			return
		}
		if err := handle(c, c.Request.PostForm, time.Now()); err != nil {
			s.explain(c, err)
		}
	}
}

func (s server) startDevice(c *gin.Context, form url.Values, now time.Time) error {
	device := sso.Device{
		Program:  c.Request.UserAgent(),
		Source:   serve.Network(c.Request.RemoteAddr),
		WantsKey: slices.Contains(strings.Fields(form.Get("scope")), pages.OAuthKeyScope),
	}
	deviceCode, userCode, err := s.SignOn.StartDevice(device, now)
	if err != nil {
		return err
	}
	page := s.Origin(c.Request) + pages.Device
	c.JSON(http.StatusOK, gin.H{
		"device_code":               deviceCode,
		"user_code":                 userCode,
		"verification_uri":          page,
		"verification_uri_complete": page + "?user_code=" + userCode,
		"expires_in":                int(sso.CodeLifetime.Seconds()),
		"interval":                  int(sso.PollInterval.Seconds()),
	})
	return nil
}

type tokenAnswer struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token,omitempty"`
	// Email lets the device ask its user whether this is who they meant to sign in as.
	Email string `json:"email"`
}

func (s server) issueTokens(c *gin.Context, form url.Values, now time.Time) (err error) {
	var tokens admin.DeviceTokens
	switch form.Get("grant_type") {
	case deviceGrant:
		tokens, err = s.SignOn.CollectTokens(form.Get("device_code"), now)
	case refreshGrant:
		tokens, err = s.SignOn.RefreshTokens(c.Request.Context(), form.Get("refresh_token"), now)
		if err != nil && !errors.Is(err, access.ErrDenied) {
			s.askToRetry(c, err)
			return nil
		}
	default:
		refuse(c, http.StatusBadRequest, "unsupported_grant_type", "send a form whose grant_type is "+deviceGrant+" or "+refreshGrant)
		return nil
	}
	if err != nil {
		return err
	}
	c.JSON(http.StatusOK, tokenAnswer{
		AccessToken: tokens.Access, TokenType: "Bearer", ExpiresIn: int(tokens.Expires.Sub(now).Seconds()), RefreshToken: tokens.Refresh, Email: tokens.Email,
	})
	return nil
}

// revoke answers alike whether or not it knew the token (RFC 7009).
func (s server) revoke(c *gin.Context, form url.Values, now time.Time) error {
	if err := s.SignOn.SignOutDevice(form.Get("token"), now); err != nil {
		return err
	}
	c.JSON(http.StatusOK, gin.H{})
	return nil
}

func (s server) explain(c *gin.Context, err error) {
	switch {
	case errors.Is(err, sso.ErrPending):
		refuse(c, http.StatusBadRequest, "authorization_pending", err.Error())
	case errors.Is(err, sso.ErrCodeExpired):
		refuse(c, http.StatusBadRequest, "expired_token", err.Error())
	case errors.Is(err, sso.ErrTooManyCodes):
		refuse(c, http.StatusTooManyRequests, "slow_down", err.Error())
	case errors.Is(err, sso.ErrDeclined), problem.Is(err, problem.KindForbidden):
		refuse(c, http.StatusBadRequest, "access_denied", err.Error())
	case errors.Is(err, access.ErrDenied):
		// Claude Code asks its user to sign in again on this status.
		refuse(c, http.StatusUnauthorized, "invalid_grant", "this sign-in has ended; sign in again")
	default:
		s.askToRetry(c, err)
	}
}

// askToRetry answers for a fault that is not the device's. It keeps the token that it has.
func (s server) askToRetry(c *gin.Context, err error) {
	s.Log.Warn("a device's token was not issued", "error", err)
	description := "the token could not be issued; the daemon's log has the cause"
	if down, ok := errors.AsType[*sso.UnavailableError](err); ok {
		description = down.Error()
	} else if p, ok := errors.AsType[*problem.Error](err); ok {
		description = p.Message
	}
	c.Header("Retry-After", "30")
	refuse(c, http.StatusServiceUnavailable, "temporarily_unavailable", description)
}

func refuse(c *gin.Context, status int, code, description string) {
	c.JSON(status, gin.H{"error": code, "error_description": description})
}
