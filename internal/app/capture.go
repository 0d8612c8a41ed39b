package app

import "launchpad/internal/gateway/capture"

// openCaptures finds the captured turns, and deletes them as they expire.
func (a *App) openCaptures() (err error) {
	a.captures, err = capture.Open(a.db, a.config.StateDir, a.providers, a.log)
	if err != nil {
		return err
	}
	a.background(a.captures.Run)
	return nil
}
