package meter

import (
	"bytes"

	bolt "go.etcd.io/bbolt"
)

// A page that has lost only a sector can still be read, but some of its keys are
// wrong. Such a key would end a range early, or lead a search past its start, and
// a count would be too low with no error. So a reader checks that the keys just
// outside its range are in order.

// keysCheckedOutside is how many keys are checked beyond each end of a range.
const keysCheckedOutside = 6

// checkAbove checks that key, where c stands, is not below bound, and that the next few keys ascend. It moves c.
func checkAbove(c *bolt.Cursor, key, bound []byte) error {
	return checkOrder(key, bound, c.Next, 1)
}

// checkBelow is checkAbove in the other direction.
func checkBelow(c *bolt.Cursor, key, bound []byte) error {
	return checkOrder(key, bound, c.Prev, -1)
}

// checkOrder follows step from key. direction is what bytes.Compare must make of each key and the one before it.
func checkOrder(key, bound []byte, step func() (key, value []byte), direction int) error {
	if key != nil && bytes.Compare(bound, key) == direction {
		return errDamaged
	}
	for checked := 0; key != nil && checked < keysCheckedOutside; checked++ {
		next, _ := step()
		if next != nil && bytes.Compare(next, key) != direction {
			return errDamaged
		}
		key = next
	}
	return nil
}
