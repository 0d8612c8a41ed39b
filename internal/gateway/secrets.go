package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/gateway/prompt"
	"launchpad/internal/gateway/stage/media"
	"launchpad/internal/guard"
	"launchpad/internal/route"
	"launchpad/meter"
)

// maxSecretsNamed bounds the findings on one receipt.
const maxSecretsNamed = 20

// errStaysHome ends the attempt at a provider of a request that a hosted model is to serve.
var errStaysHome = &dialect.Error{Status: http.StatusForbidden, Message: "the request holds a secret, so a hosted model is tried in its place"}

// guarding is the guard's part in a request.
type guarding struct {
	// screen is nil until something is about to leave the box.
	screen *guard.Screen
	// hasReadPDFs is true once the request's PDFs have been checked for secrets.
	hasReadPDFs bool
	// sentHome is true once the request has been turned back to the plan's hosted models. That happens only once.
	sentHome bool
	// masks is true if a provider gets placeholders, which its answer may repeat.
	masks   bool
	secrets []meter.Secret
}

// mayGetPlaceholders reports whether the answer may repeat a placeholder, of this request or of an earlier turn.
func (g guarding) mayGetPlaceholders() bool {
	return g.masks || g.screen != nil && g.screen.HasSent()
}

func (g *Gateway) screenOf(r *request) *guard.Screen {
	if r.guarding.screen != nil {
		return r.guarding.screen
	}
	screen := g.guard.Screen(r.in.Caller.Client, r.in.Caller.Team)
	if r.in.CapturedFrom != "" {
		screen.KnowSecretsOf(r.in.CapturedFrom)
	}
	// Several people can have keys of one client, and a program's users share its key.
	if session, _ := prompt.Session(r.in.Header); session != "" && r.in.Secret != "" {
		screen.Continue(fmt.Sprintf("%q %q %q", r.in.Secret, r.labels[meter.EndUser], session))
	}
	r.guarding.screen = screen
	return screen
}

// screenAttempt decides, before anything is held or counted, whether a request may go to the attempt's provider.
func (g *Gateway) screenAttempt(ctx context.Context, r *request, a *attempt) error {
	q := a.quote
	if !q.upstream.Terms().Remote || !g.screenOf(r).IsOn() {
		return nil
	}
	var err error
	q.info, err = q.upstream.Ready(ctx)
	if err != nil {
		return err
	}
	call := g.newCall(r, q)
	body := call.Server.AppendRequest(make([]byte, 0, r.parsed.SentBytes), call.Request, call.Sending)
	masked, findings, err := g.screenOf(r).Mask(ctx, body)
	provider := q.labels[meter.Provider]
	switch {
	case err == nil && len(findings) == 0:
		return nil
	case r.parsed.Threaded:
		// A thread cannot stay at home, and its later turns would not bring the secrets to put back.
		return messages.NoThreads("the request may hold a secret")
	case len(g.homes(r)) > 0:
		g.noteSecrets(r, provider, meter.KeptAtHome, findings)
		return errStaysHome
	case err != nil || g.screenOf(r).Refuses():
		a.denied = true
		return g.refuseSecrets(r, provider, findings, err)
	}
	r.guarding.masks = true
	q.size.Cover(len(masked) - r.parsed.MediaBytes) // A placeholder can be longer than its secret.
	q.fit.Notice("the provider was sent placeholders for the secrets in this request")
	return nil
}

// homes lists the plan's hosted models that could serve a request in a provider's place.
func (g *Gateway) homes(r *request) (homes []route.Target) {
	if r.guarding.sentHome {
		return nil
	}
	for _, target := range r.plan.Targets {
		hasFailed := slices.ContainsFunc(r.tries, func(try meter.Attempt) bool { return try.Model == target.Name && try.Outcome == meter.Failed })
		if target.Hosted != nil && !hasFailed && g.couldTake(r, target) {
			homes = append(homes, target)
		}
	}
	return homes
}

// homeFirst reorders the models that are left for a request that has been turned back: hosted ones, and then providers'.
func (g *Gateway) homeFirst(r *request, left []route.Target) []route.Target {
	homes := g.homes(r)
	r.guarding.sentHome = true
	providers := slices.DeleteFunc(slices.Clone(left), func(target route.Target) bool { return target.Hosted != nil })
	return slices.Concat(homes, providers)
}

// maskForSending is the last edit of a body that goes to a provider. Every try, round and form passes through it.
func (g *Gateway) maskForSending(ctx context.Context, r *request, q *quote, body []byte) ([]byte, error) {
	masked, findings, err := g.screenOf(r).Mask(ctx, body)
	provider := q.labels[meter.Provider]
	if err != nil || len(findings) > 0 && g.screenOf(r).Refuses() {
		return nil, g.refuseSecrets(r, provider, findings, err)
	}
	g.noteSecrets(r, provider, meter.Replaced, findings)
	return masked, nil
}

// errNotForCounting says that a prompt's length is to be estimated, since a provider may not be shown the prompt.
var errNotForCounting = errors.New("the prompt may hold a secret")

// maskForCounting is maskForSending for a count, which is made only of a prompt that would be sent.
func (g *Gateway) maskForCounting(ctx context.Context, r *request, q *quote, body []byte) ([]byte, error) {
	screen := g.screenOf(r)
	if screen.IsOn() && !r.guarding.hasReadPDFs && r.parsed.Has(dialect.PDFPart) {
		return nil, errNotForCounting
	}
	masked, findings, err := screen.Mask(ctx, body)
	if err != nil || len(findings) > 0 && (screen.Refuses() || !r.guarding.masks && len(g.homes(r)) > 0) {
		return nil, errNotForCounting
	}
	g.noteSecrets(r, q.labels[meter.Provider], meter.Replaced, findings)
	return masked, nil
}

// maskQuery returns a search query as it may leave the box. The model may have copied a secret into it without its name.
func (g *Gateway) maskQuery(ctx context.Context, r *request, service, query string) (string, error) {
	screen := g.screenOf(r)
	if err := screen.Learn(ctx, r.parsed.Body); err != nil {
		return "", g.refuseSecrets(r, service, nil, err)
	}
	masked, findings, err := screen.MaskText(ctx, query, "a search query")
	if err != nil || len(findings) > 0 && screen.Refuses() {
		return "", g.refuseSecrets(r, service, findings, err)
	}
	g.noteSecrets(r, service, meter.Replaced, findings)
	return masked, nil
}

// textsOfSecretPDFs returns edits that put its text in the place of each PDF which holds a secret, since
// only text can have placeholders. reader is the stage for a provider's model that takes PDFs as they are.
func (g *Gateway) textsOfSecretPDFs(ctx context.Context, r *request, reader *media.Stage, req *dialect.Request) ([]dialect.Edit, error) {
	screen := g.screenOf(r)
	if !screen.IsOn() {
		return nil, nil
	}
	texts, err := reader.TextsOfPDFs(ctx, req)
	if err != nil {
		return nil, &dialect.Error{Status: http.StatusServiceUnavailable, RetryAfter: time.Second, Message: "a PDF could not be checked for secrets in time", Cause: err}
	}
	if err := screen.Learn(ctx, req.Body); err != nil {
		return nil, screeningError(err)
	}
	// A later PDF may name a password that an earlier one has bare.
	for _, edit := range texts {
		if err := screen.LearnText(ctx, edit.Text); err != nil {
			return nil, screeningError(err)
		}
	}
	var edits []dialect.Edit
	for _, edit := range texts {
		_, findings, err := screen.MaskText(ctx, edit.Text, "")
		if err != nil {
			return nil, screeningError(err)
		}
		if len(findings) > 0 {
			edits = append(edits, edit)
		}
	}
	return edits, nil
}

// refuseSecrets is the error of a request that has findings, or else could not be screened.
func (g *Gateway) refuseSecrets(r *request, provider string, findings []guard.Finding, screening error) error {
	if screening != nil {
		return screeningError(screening)
	}
	g.noteSecrets(r, provider, meter.SecretRefused, findings)
	return &dialect.Error{
		Status: http.StatusBadRequest, Code: dialect.CodeHoldsSecret,
		Message: "an administrator does not let secrets be sent to " + provider + ", and this request has: " + guard.Describe(findings) +
			". Take that out of the conversation, or ask for a hosted model",
	}
}

func screeningError(err error) error {
	if errors.Is(err, guard.ErrTooMany) || errors.Is(err, guard.ErrTooSlow) {
		return &dialect.Error{Status: http.StatusBadRequest, Code: dialect.CodeHoldsSecret, Message: "the request cannot leave the appliance: " + err.Error()}
	}
	return err
}

// noteSecrets puts findings on the receipt and in the audit log.
func (g *Gateway) noteSecrets(r *request, provider string, action meter.GuardAction, findings []guard.Finding) {
	if len(findings) == 0 {
		return
	}
	secrets := slices.Clone(r.guarding.secrets) // A checkpoint's row may share the list.
	for _, f := range findings {
		secret := meter.Secret{Kind: f.Kind, Place: f.Place, Action: action}
		at := slices.IndexFunc(secrets, func(s meter.Secret) bool { return s.Kind == f.Kind && s.Place == f.Place })
		if at >= 0 {
			secrets[at] = secret
		} else if len(secrets) < maxSecretsNamed {
			secrets = append(secrets, secret)
		}
	}
	r.guarding.secrets = secrets
	if err := g.screenOf(r).Audit(provider, action, findings, time.Now()); err != nil {
		g.log.Warn("the audit log missed a secret", "client", r.in.Caller.Client, "error", err)
	}
}
