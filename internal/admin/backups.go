package admin

import (
	"context"
	"errors"
	"os"

	"launchpad/internal/store/backup"
)

// Backups lists the backups, with their schedule.
func (s *Service) Backups(who Principal) (backup.Status, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return backup.Status{}, err
	}
	return s.backups.Status(), nil
}

// BackUp adds a manual backup to the backup directory.
func (s *Service) BackUp(ctx context.Context, who Principal) (backup.File, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return backup.File{}, err
	}
	made, err := s.backups.CreateManual(ctx, s.now())
	if err == nil {
		s.noteAction(who, "backup.create", made.Name(), "")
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
	return s.handOverBackup(who, file, "the store")
}

// OpenBackup opens one of the listed backups, for the caller to read and close.
func (s *Service) OpenBackup(who Principal, name string) (file *os.File, size int64, err error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return nil, 0, err
	}
	file, err = s.backups.Open(name)
	if err != nil {
		return nil, 0, err
	}
	return s.handOverBackup(who, file, name)
}

// handOverBackup measures a backup that is about to be downloaded, and logs that.
func (s *Service) handOverBackup(who Principal, file *os.File, target string) (*os.File, int64, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	s.noteAction(who, "backup.download", target, "")
	return file, info.Size(), nil
}
