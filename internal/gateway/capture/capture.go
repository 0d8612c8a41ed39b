// Package capture keeps whole turns for a while, when someone has asked for that, so that a bad answer can be explained.
//
// A Window says whose turns are captured, and until when. A Recording gathers one turn in memory.
// The turn is then compressed, encrypted and written to a file of its own, which no backup holds.
package capture

import (
	"log/slog"
	"path/filepath"
	"sync"

	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

// DirName is the folder of the captured turns, in the state directory. It is made for the first of them.
const DirName = "captures"

// Vault encrypts a text so that it opens only with the same scope.
type Vault interface {
	Seal(text, scope string) ([]byte, error)
	Unseal(sealed []byte, scope string) (string, error)
}

// Store holds the windows and the captured turns.
type Store struct {
	log     *slog.Logger
	dir     string
	vault   Vault
	windows *setting.Setting[[]Window]
	bounds  bounds

	// writing lets one turn be saved at a time, which bounds the memory that this takes.
	writing sync.Mutex
	// mu guards the rest.
	mu sync.Mutex
	// turns has the summary of each file, by its name.
	turns map[string]Summary
	// lastLoss is the latest turn that could not be saved, or nil if one has been since.
	lastLoss *Loss
}

// Open loads the windows, and finds the turns that are still kept.
func Open(db *store.DB, stateDir string, vault Vault, log *slog.Logger) (*Store, error) {
	windows, err := openWindows(db)
	if err != nil {
		return nil, err
	}
	s := &Store{log: log, dir: filepath.Join(stateDir, DirName), vault: vault, windows: windows, bounds: defaultBounds, turns: map[string]Summary{}}
	s.sweep()
	return s, nil
}
