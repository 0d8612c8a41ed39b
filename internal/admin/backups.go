package admin

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"launchpad/internal/access"
	"launchpad/internal/store/backup"
)

// BackUp adds a backup to the backup directory.
func (s *Service) BackUp(ctx context.Context, by string) (backup.File, error) {
	made, err := s.Backups.Create(ctx, s.Now())
	if err == nil {
		s.noteBackup(by, "backup.create", filepath.Base(made.Path))
	}
	return made, err
}

// DownloadBackup makes a backup for the caller to read and close.
func (s *Service) DownloadBackup(ctx context.Context, by string) (file *os.File, size int64, err error) {
	if file, err = s.Backups.Snapshot(ctx); err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	s.noteBackup(by, "backup.download", "the store")
	return file, info.Size(), nil
}

// noteBackup cannot fail, since a store that takes no writes is the one most in need of a backup.
func (s *Service) noteBackup(by, action, target string) {
	if err := s.Directory.Record(access.Event{Actor: by, Action: action, Target: target}); err != nil {
		s.Log.Warn("the audit log missed an event", "by", by, "action", action, "error", err)
	}
}
