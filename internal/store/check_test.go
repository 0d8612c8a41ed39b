package store

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"testing"
)

// A scan never reads the keys of a branch page, but every search does.
func TestWrongKeysInABranchPageAreDamage(t *testing.T) {
	const branchPageFlag, elementSize = 1, 16
	dir := filled(t, 5000)
	data, _ := os.ReadFile(Path(dir))
	for page := range slices.Chunk(data, os.Getpagesize()) {
		if binary.NativeEndian.Uint16(page[pageFlagsAt:]) == branchPageFlag {
			elements := int(binary.NativeEndian.Uint16(page[pageCountAt:]))
			clear(page[pageHeaderSize+elements*elementSize:][:30])
		}
	}
	if err := os.WriteFile(Path(dir), data, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Verify(Path(dir)); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v, want damage", err)
	}
}
