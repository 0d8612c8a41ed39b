package app

import "launchpad/internal/ops/traces"

// openTraces starts exporting spans, if the environment asks for that.
func (a *App) openTraces() {
	tracer := traces.Open(Version, a.log)
	a.gateway.TraceWith(tracer)
	a.onClose(tracer.Close)
}
