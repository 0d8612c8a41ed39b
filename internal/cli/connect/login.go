package connect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/oauth2"

	"launchpad/internal/base/pages"
	"launchpad/internal/cli/connect/settings"
)

// Login is this user's sign-in to a daemon, as it is saved on their machine.
type Login struct {
	URL     string    `json:"url"`
	CAFile  string    `json:"ca_file,omitempty"`
	Email   string    `json:"email"`
	Key     string    `json:"key"`
	Expires time.Time `json:"expires"`
}

// SignIn runs the device flow with the daemon at e's address. It calls show with the code, and the page on which to approve it.
func SignIn(ctx context.Context, e Endpoint, show func(code, page string)) (Login, error) {
	e, err := e.locate()
	if err != nil {
		return Login{}, err
	}
	client, err := e.client()
	if err != nil {
		return Login{}, err
	}
	client.Transport = naming{client.Transport}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, client)
	// The agents' settings hold one secret and cannot renew it, so it must last the whole sign-in.
	config := oauth2.Config{ClientID: "launchpad", Scopes: []string{pages.OAuthKeyScope}, Endpoint: oauth2.Endpoint{
		DeviceAuthURL: e.URL + pages.OAuthDevice, TokenURL: e.URL + pages.OAuthToken, AuthStyle: oauth2.AuthStyleInParams,
	}}
	device, err := config.DeviceAuth(ctx)
	if err != nil {
		return Login{}, e.explainSignIn(err)
	}
	show(device.UserCode, device.VerificationURIComplete)
	token, err := config.DeviceAccessToken(ctx, device)
	if err != nil {
		return Login{}, e.explainSignIn(err)
	}
	email, _ := token.Extra("email").(string)
	return Login{URL: e.URL, CAFile: e.CAFile, Email: email, Key: token.AccessToken, Expires: token.Expiry.Truncate(time.Second)}, nil
}

// naming tells the daemon which machine asks. That labels the sign-in, for the person who approves or revokes it.
type naming struct{ http.RoundTripper }

func (n naming) RoundTrip(r *http.Request) (*http.Response, error) {
	host, _ := os.Hostname()
	r = r.Clone(r.Context())
	r.Header.Set("User-Agent", "launchpad login on "+cmp.Or(host, "an unnamed machine"))
	return n.RoundTripper.RoundTrip(r)
}

func (e Endpoint) explainSignIn(err error) error {
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	_, unreached := errors.AsType[*url.Error](err)
	switch {
	case answered && refusal.ErrorDescription != "":
		return errors.New(refusal.ErrorDescription)
	case answered:
		return fmt.Errorf("%s answered %s; check the address, and whether it begins with https://", e.URL, refusal.Response.Status)
	case unreached:
		return e.explainUnreached(err)
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("the code expired before it was approved; sign in again")
	}
	return fmt.Errorf("sign in to %s: %w", e.URL, err)
}

// Endpoint is the daemon as this sign-in reaches it.
func (l Login) Endpoint() Endpoint { return Endpoint{URL: l.URL, CAFile: l.CAFile, Key: l.Key} }

// IsAt reports whether the sign-in is to the daemon at a typed address.
func (l Login) IsAt(address string) bool {
	e, err := Endpoint{URL: address}.locate()
	return err == nil && e.URL == l.URL
}

func loginFile() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "launchpad", "login.json"), err
}

// SavedLogin returns this user's sign-in, which is zero if there is none.
func SavedLogin() (login Login, err error) {
	path, err := loginFile()
	if err != nil {
		return Login{}, nil //nolint:nilerr // A user with no home has saved nothing.
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Login{}, nil
	}
	if err == nil {
		err = json.Unmarshal(content, &login)
	}
	if err != nil {
		return Login{}, fmt.Errorf("read your sign-in from %s: %w; run launchpad login again", path, err)
	}
	return login, nil
}

// Save keeps the sign-in where only this user can read it.
func (l Login) Save() error {
	path, err := loginFile()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	content, _ := json.MarshalIndent(l, "", "  ") // The values are plain data.
	return settings.Replace(path, content, 0o600)
}

// SignOut ends the sign-in at the daemon, and then forgets all but where that is.
func (l Login) SignOut() error {
	e := l.Endpoint()
	client, err := e.client()
	if err != nil {
		return err
	}
	resp, err := client.PostForm(l.URL+pages.OAuthRevoke, url.Values{"token": {l.Key}})
	if err != nil {
		return e.explainUnreached(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s, so you are still signed in", l.URL, resp.Status)
	}
	return Login{URL: l.URL, CAFile: l.CAFile}.Save()
}
