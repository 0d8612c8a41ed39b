// Package ui is the console's one set of components, with their styles and
// script. It knows how things look and nothing of what they mean.
//
// The content policy allows no inline style or script, so geometry goes in SVG
// attributes and behaviour hangs on data attributes (see assets/console.js).
package ui

import (
	"context"
	"time"

	"github.com/a-h/templ"
)

// Page is what every component may know about the request being answered.
type Page struct {
	Path    string
	Account string
	// CanEdit is false to hide every control that would change something.
	CanEdit bool
	// Lead is true for someone who is limited to some teams.
	Lead bool
	// Now is in the configured zone.
	Now time.Time
	// Notice is the result of the step before, which is shown once.
	Notice string
	// Banner, unless it is nil, stands at the top of the page.
	Banner templ.Component
	// CA is the daemon's own CA as PEM, if it uses one.
	CA []byte
	// Refused is the form that the step before refused.
	Refused *Refusal
}

type pageKey struct{}

// WithPage returns a context in which components can be rendered.
func WithPage(ctx context.Context, page *Page) context.Context {
	return context.WithValue(ctx, pageKey{}, page)
}

// PageOf returns the page given to WithPage.
func PageOf(ctx context.Context) *Page { return ctx.Value(pageKey{}).(*Page) }

// Tone is the meaning of a colour.
type Tone string

// These are the tones.
const (
	Neutral Tone = "neutral"
	Good    Tone = "good"
	Warning Tone = "warning"
	Danger  Tone = "danger"
)

// Link is an entry in a row of tabs or choices.
type Link struct {
	Label, URL string
	Current    bool
}

// Pages is where a page stands in a long list. An address is "" at that end of it.
type Pages struct {
	Place          string
	Previous, Next string
	// PreviousLabel and NextLabel replace "Previous" and "Next", if they are set.
	PreviousLabel, NextLabel string
}
