package admin

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"launchpad/internal/store/backup"
)

// Backups lists the backups, with their schedule.
func (s *Service) Backups(who Principal) (backup.Status, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return backup.Status{}, err
	}
	return s.backups.Status(), nil
}

// BackUp adds a backup to the backup directory.
func (s *Service) BackUp(ctx context.Context, who Principal) (backup.File, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return backup.File{}, err
	}
	made, err := s.backups.Create(ctx, s.now())
	if err == nil {
		s.noteBackup(who, "backup.create", filepath.Base(made.Path))
	}
	return made, err
}

// DownloadBackup makes a backup for the caller to read and close.
func (s *Service) DownloadBackup(ctx context.Context, who Principal) (file *os.File, size int64, err error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return nil, 0, err
	}
	file, err = s.backups.Snapshot(ctx)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	s.noteBackup(who, "backup.download", "the store")
	return file, info.Size(), nil
}

// noteBackup cannot fail, since a store that takes no writes is the one most in need of a backup.
func (s *Service) noteBackup(who Principal, action, target string) {
	if err := s.logAction(who, action, target, ""); err != nil {
		s.log.Warn("the audit log missed an event", "by", who.name, "action", action, "error", err)
	}
}
