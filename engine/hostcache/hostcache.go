// Package hostcache shares the machine's own memory between engines, which use
// it as a second KV cache. A conversation that has left the GPU is then copied
// back in a moment, and not computed again.
//
// A driver says what its engine needs, and the Allocator grants it.
package hostcache

import (
	"fmt"

	"launchpad/engine/placement"
	"launchpad/internal/base/words"
)

// GiB is a gibibyte, in bytes.
const GiB = 1 << 30

const (
	// memoryPart is the part of the machine's memory that all caches together are to take.
	memoryPart = 0.6
	// sharedPart is the part of /dev/shm that they may take. Engines pass messages through the rest.
	sharedPart = 0.9
	// A tenth of the memory, and at least leastReserve, is left free for the system and other programs.
	reserveDivisor = 10
	leastReserve   = 2 * GiB
)

// Need is what one engine asks of the machine's memory.
type Need struct {
	// Refusal says why the engine cannot use a host cache, if it cannot.
	Refusal string
	// Fixed is the size that an administrator chose, if there is one. It may be 0.
	Fixed *uint64
	// SetByArgs is true if the model's own flags decide, so that Launchpad writes none.
	SetByArgs bool

	// Part is the engine's part of the box, from 0 to 1.
	Part float64
	// UsualBytes is granted even to an engine whose part is smaller, if there is room.
	UsualBytes uint64
	// UsefulBytes is the size below which a cache is of no use.
	UsefulBytes uint64
	// OtherBytes is what the engine takes of the machine's memory besides its cache.
	OtherBytes uint64
	// InSharedMemory is true if the cache is a file in /dev/shm.
	InSharedMemory bool
	// GrowsWithUse is true if the engine takes the memory as it serves, and not as it loads.
	GrowsWithUse bool
}

// Grant is the host cache of one start of an engine.
type Grant struct {
	// Bytes is 0 if there is no cache, or if its size is not known.
	Bytes uint64
	// WritesFlags is true if Launchpad is to tell the engine this size.
	WritesFlags bool
	// Note is a sentence that says why there is no cache, or what is wrong with its size.
	Note string
	// Need is what the cache was sized for.
	Need Need
}

// Budget is the memory that is left for caches at one moment.
type Budget struct{ memory Memory }

// Grant sizes one engine's cache, and takes it out of the budget.
func (b *Budget) Grant(need Need) Grant {
	grant := Grant{WritesFlags: !need.SetByArgs, Need: need}
	switch {
	case need.Fixed != nil && *need.Fixed == 0, need.Fixed == nil && need.SetByArgs:
	case need.Refusal != "" && !need.SetByArgs:
		grant.Note = "It has no host cache, because " + need.Refusal + "."
	case need.Fixed != nil:
		grant.Bytes = *need.Fixed
		if room, limit := b.room(need); grant.Bytes > room {
			grant.Note = fmt.Sprintf("Its host cache is set to %s, but %s has only %s to spare.", words.Bytes(grant.Bytes), limit, words.Bytes(room))
		}
	default:
		grant.Bytes, grant.Note = b.choose(need)
	}
	b.take(grant)
	return grant
}

// choose returns the size for an engine that has no fixed one, or else a note.
func (b *Budget) choose(need Need) (bytes uint64, note string) {
	pool := memoryPart * float64(b.memory.Total)
	limit := ownMemory
	if shared := sharedPart * float64(b.memory.SharedTotal); need.InSharedMemory && shared < pool {
		pool = shared
		limit = SharedMemoryDir
	}
	bytes = max(uint64(pool*need.Part), need.UsualBytes)
	if room, roomLimit := b.room(need); room < bytes {
		bytes = room
		limit = roomLimit
	}
	if bytes < need.UsefulBytes {
		return 0, fmt.Sprintf("It has no host cache, because %s can give it only %s, and less than %s is of no use.",
			limit, words.Bytes(bytes), words.Bytes(need.UsefulBytes))
	}
	return bytes, ""
}

const ownMemory = "the machine's memory"

// room returns the most that the engine's cache could take now, and names what limits that.
func (b *Budget) room(need Need) (bytes uint64, limit string) {
	reserve := max(b.memory.Total/reserveDivisor, leastReserve)
	bytes = placement.Minus(b.memory.Available, reserve+need.OtherBytes)
	sharedReserve := uint64((1 - sharedPart) * float64(b.memory.SharedTotal))
	if shared := placement.Minus(b.memory.SharedFree, sharedReserve); need.InSharedMemory && shared < bytes {
		return shared, SharedMemoryDir
	}
	return bytes, ownMemory
}

func (b *Budget) take(grant Grant) {
	b.memory.Available = placement.Minus(b.memory.Available, grant.Bytes+grant.Need.OtherBytes)
	if grant.Need.InSharedMemory {
		b.memory.SharedFree = placement.Minus(b.memory.SharedFree, grant.Bytes)
	}
}

func (b *Budget) giveBack(grant Grant) {
	b.memory.Available += grant.Bytes + grant.Need.OtherBytes
	if grant.Need.InSharedMemory {
		b.memory.SharedFree += grant.Bytes
	}
}
