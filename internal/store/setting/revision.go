package setting

import (
	"strconv"

	"launchpad/internal/base/problem"
)

// Revision counts the changes to one setting: "1" after the first, then "2".
// An editor sends back the one that they saw, so that they cannot overwrite a change that they did not see.
type Revision string

const (
	// Any is given in place of a revision to make a change whatever the current one is.
	Any Revision = ""
	// Unset is the revision of a setting that has no stored value.
	Unset Revision = "unset"
)

// Numbered returns the revision after count changes, for records that keep their own count. 0 gives Any.
func Numbered(count int) Revision {
	if count == 0 {
		return Any
	}
	return Revision(strconv.Itoa(count))
}

// Number is how many changes a revision counts. It is 0 for one that is not a number.
func (r Revision) Number() int {
	count, err := strconv.Atoi(string(r))
	if err != nil {
		return 0
	}
	return count
}

// Check refuses an edit that was made from revision r, if that is no longer the current one.
func (r Revision) Check(current Revision) error {
	if r != Any && r != current {
		return problem.Stale("someone else just changed this; check their change, then save again")
	}
	return nil
}

func (r Revision) next() Revision { return Numbered(r.Number() + 1) }
