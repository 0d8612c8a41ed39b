package connect

import (
	"bytes"
	"encoding/json"
	"errors"

	"launchpad/internal/cli/connect/settings"
)

// ManagedSettings returns the set-up for a Claude Code that has signed in by /login, which has its own address and token.
// It is JSON with sorted keys and no spaces, the form of which Claude Code takes its checksum.
func ManagedSettings(catalog Catalog) ([]byte, error) {
	// Claude Code does not start without its settings, so a key that has no model now gets those that need none.
	e, err := claude.choose(Endpoint{}, catalog)
	if err != nil && !errors.Is(err, errNoModel) {
		return nil, err
	}
	// Pushed from a gateway, the variable for auto mode would make each person approve a warning about running code.
	withoutAutoMode := append(claude.edits(e), settings.Set(nil, "env", claudeAutoMode(e).name))
	text, err := claude.format.Apply(nil, withoutAutoMode)
	if err != nil {
		return nil, err
	}
	var managed map[string]any
	if err := json.Unmarshal(text, &managed); err != nil {
		return nil, err
	}
	delete(managed, deniedSearchMarker)
	var canonical bytes.Buffer
	encoder := json.NewEncoder(&canonical)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(managed)
	return bytes.TrimSpace(canonical.Bytes()), err
}
