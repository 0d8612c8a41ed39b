package placement

// Allocation is the GPU memory that is set aside for one replica, which keeps
// it across restarts. It does not change once it is made. An engine that runs
// without a place has a nil *Allocation.
type Allocation struct {
	Shares []Share
	// Whole is true if the engine has all that was free on its cards.
	Whole bool

	Model string
	// Yields is true if nobody asked for these shares, so that an engine which
	// wants a whole card may have the rest of it.
	Yields bool
}

// Share is an engine's part of one GPU or MIG slice.
type Share struct {
	UUID  string
	Index int
	Bytes uint64
	// CardBytes is all the memory of the card.
	CardBytes uint64

	// ForeignBytes is what other programs than our engines used when the share was given.
	ForeignBytes uint64
}

// UUIDs lists the allocation's cards.
func (a *Allocation) UUIDs() []string {
	if a == nil {
		return nil
	}
	var uuids []string
	for _, share := range a.Shares {
		uuids = append(uuids, share.UUID)
	}
	return uuids
}

// A holding is an allocation with its present condition.
type holding struct {
	*Allocation
	// loaded is true if the engine has loaded, so that readings include its memory.
	loaded bool
	// ending is true if a Layout is to count the memory as given back.
	ending bool
}
