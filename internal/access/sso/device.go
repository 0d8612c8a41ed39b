package sso

import (
	"crypto/rand"
	"errors"
	"maps"
	"math/big"
	"strings"
	"sync"
	"time"
	"unicode"

	"launchpad/internal/base/problem"
)

const (
	// CodeLifetime is how long a person has to approve a device.
	CodeLifetime = 10 * time.Minute
	// PollInterval is how often a device should ask whether it has been approved.
	PollInterval = 2 * time.Second

	// A user code has no vowels, so it spells no words, and no digits to mistake for letters.
	codeLetters = "BCDFGHJKLMNPQRSTVWXZ"
	codeLength  = 8

	// Anyone may ask for a code. One source's share is ample for a company behind one proxy.
	maxCodes          = 10_000
	maxCodesPerSource = 500
)

// The reasons why a device gets no token.
var (
	ErrPending      = errors.New("nobody has approved this code yet")
	ErrDeclined     = errors.New("the sign-in was declined in the browser")
	ErrCodeExpired  = errors.New("the code has expired or was used already; sign in again")
	ErrTooManyCodes = errors.New("too many sign-ins are waiting for approval; try again in a few minutes")
)

// Device is a program that asks to be signed in.
type Device struct {
	// Program is what it calls itself, and Source is the network that it asked from.
	Program, Source string
	// WantsKey asks for one token that lasts the whole sign-in, for a program that cannot renew one.
	WantsKey bool
}

// DeviceRequest is a device that waits for a person's approval.
type DeviceRequest struct {
	Device
	// UserCode is what the device shows, as in WDJB-MJHT.
	UserCode string
	Asked    time.Time

	decided bool
	// approver is the ID of the person who approved, or "".
	approver string
}

func (r *DeviceRequest) expired(now time.Time) bool { return now.Sub(r.Asked) >= CodeLifetime }

// Devices holds the device flow's codes (RFC 8628), in memory. The zero value is ready, and it is safe for concurrent use.
type Devices struct {
	mu sync.Mutex
	// requests is keyed by device code, which only the device knows.
	requests map[string]*DeviceRequest
}

// Start returns the codes of a new request.
func (d *Devices) Start(device Device, now time.Time) (deviceCode, userCode string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.requests, func(_ string, request *DeviceRequest) bool { return request.expired(now) })
	fromSource := 0
	for _, request := range d.requests {
		if request.Source == device.Source {
			fromSource++
		}
	}
	if len(d.requests) >= maxCodes || fromSource >= maxCodesPerSource {
		return "", "", ErrTooManyCodes
	}
	userCode = newUserCode()
	for d.findLocked(userCode) != nil {
		userCode = newUserCode()
	}
	if d.requests == nil {
		d.requests = map[string]*DeviceRequest{}
	}
	deviceCode = rand.Text() + rand.Text()
	d.requests[deviceCode] = &DeviceRequest{Device: device, UserCode: userCode, Asked: now}
	return deviceCode, userCode, nil
}

func newUserCode() string {
	code := make([]byte, codeLength)
	for i := range code {
		n, _ := rand.Int(rand.Reader, big.NewInt(int64(len(codeLetters)))) // The system's generator never fails.
		code[i] = codeLetters[n.Int64()]
	}
	return spellCode(string(code))
}

// spellCode writes a code as devices show it, however it was typed.
func spellCode(typed string) string {
	letters := strings.Join(strings.FieldsFunc(strings.ToUpper(typed), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
	if len(letters) != codeLength {
		return letters
	}
	return letters[:codeLength/2] + "-" + letters[codeLength/2:]
}

func (d *Devices) findLocked(userCode string) *DeviceRequest {
	for _, request := range d.requests {
		if request.UserCode == userCode {
			return request
		}
	}
	return nil
}

func (d *Devices) waitingLocked(typedCode string, now time.Time) (*DeviceRequest, error) {
	request := d.findLocked(spellCode(typedCode))
	if request == nil || request.decided || request.expired(now) {
		return nil, problem.Invalid("user_code", "this code is wrong, has expired or was used already; check it, or sign in again in your terminal")
	}
	return request, nil
}

// Waiting returns the request that shows a code.
func (d *Devices) Waiting(typedCode string, now time.Time) (DeviceRequest, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	request, err := d.waitingLocked(typedCode, now)
	if err != nil {
		return DeviceRequest{}, err
	}
	return *request, nil
}

// Decide approves a request for the person with the ID approver, or declines it if that is "".
func (d *Devices) Decide(typedCode, approver string, now time.Time) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	request, err := d.waitingLocked(typedCode, now)
	if err != nil {
		return err
	}
	request.decided = true
	request.approver = approver
	return nil
}

// Collect uses up a device code that has been decided, and returns the ID of the person who approved it.
func (d *Devices) Collect(deviceCode string, now time.Time) (device Device, approver string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	request := d.requests[deviceCode]
	switch {
	case request == nil || request.expired(now):
		return Device{}, "", ErrCodeExpired
	case !request.decided:
		return Device{}, "", ErrPending
	}
	delete(d.requests, deviceCode)
	if request.approver == "" {
		return Device{}, "", ErrDeclined
	}
	return request.Device, request.approver, nil
}
