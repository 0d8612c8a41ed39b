package store

// View is db.View for code that may meet a damaged page, on which bbolt panics.
// It returns an error that wraps ErrDamaged instead.
func View(db *DB, read func(*Tx) error) error {
	return db.View(func(tx *Tx) error {
		return guard(func() error { return read(tx) })
	})
}

// Update is db.Update for code that may meet a damaged page. It then changes
// nothing, and returns an error that wraps ErrDamaged.
//
// It does not recover around db.Update, because after a panic that may rebuild
// the list of free pages in a goroutine of its own, where the same page would
// end the process.
func Update(db *DB, write func(*Tx) error) error {
	return db.use(func() error { return update(db, write) })
}

func update(db *DB, write func(*Tx) error) error {
	tx, err := db.Begin(true)
	if err != nil {
		return err
	}
	err = guard(func() error {
		if err := write(tx); err != nil {
			return err
		}
		return tx.Commit()
	})
	if err != nil {
		_ = tx.Rollback() // It fails only if a failed Commit has rolled back already.
	}
	return err
}

// Guard runs one read inside a transaction that should go on if the read meets
// a damaged page. The error then wraps ErrDamaged.
func Guard(read func() error) error { return guard(read) }

// DamageAdvice is what to tell an administrator whose daemon has met ErrDamaged while it serves.
const DamageAdvice = `check the disk, then stop the daemon and put a backup in place with "launchpad backup restore"`

// DamageMessage is the whole answer to an administrator's request that failed with ErrDamaged.
const DamageMessage = "the store is damaged; " + DamageAdvice
