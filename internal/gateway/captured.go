package gateway

import (
	"net/http"
	"time"

	"launchpad/internal/gateway/capture"
)

// captureHeader tells a client that its turn is being captured, and until when others will be.
const captureHeader = "X-Launchpad-Capture"

// beginCapture starts to record a request if capture is on for its caller. It returns
// the writer to answer through, and a function to call once the answer has closed.
func (g *Gateway) beginCapture(r *request, w http.ResponseWriter) (_ http.ResponseWriter, save func()) {
	if g.captures == nil {
		return w, func() {}
	}
	caller := r.in.Caller
	terms, on := g.captures.TermsFor(caller, r.arrived)
	if !on {
		return w, func() {}
	}
	w.Header().Set(captureHeader, "on; until="+terms.Until.UTC().Format(time.RFC3339))
	r.recording = capture.Record(r.in.Header, r.in.Body, g.Reserve(caller))
	return r.recording.Answering(w), func() {
		defer r.recording.Release()
		if g.isMoving(r) {
			return // The next daemon has captured it.
		}
		g.captures.Save(r.recording.Turn(capture.Summary{
			ID: w.Header().Get("Request-Id"), Time: r.arrived.UTC(), Expires: time.Now().Add(terms.Keep).UTC(),
			Team: caller.Team, Client: caller.Client, Key: caller.KeyID, Dialect: r.in.Endpoint.Codec().Name(), ByAdmin: terms.ByAdmin,
		}))
	}
}
