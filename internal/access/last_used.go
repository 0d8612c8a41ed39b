package access

// SaveLastUsed stores the keys' last-used times now, as before a handover.
func (d *Directory) SaveLastUsed() error { return d.saveLastUsed() }
