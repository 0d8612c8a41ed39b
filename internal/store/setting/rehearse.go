package setting

import (
	"slices"

	"launchpad/internal/store/audit"
)

// Rehearse calls prepare as Apply does, and then drops the Change. prepare must have no effect but through it.
func Rehearse(actor string, prepare func(*Change) error) error {
	changing.Lock()
	defer changing.Unlock()
	return prepare(&Change{actor: actor})
}

// Events lists what the change has logged so far.
func (c *Change) Events() []audit.Event { return slices.Clone(c.events) }
