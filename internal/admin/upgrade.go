package admin

// Upgraded describes the process that serves after a handover.
type Upgraded struct {
	Version string `json:"version"`
	PID     int    `json:"pid"`
}

// Upgrade hands the service to the binary that is now at the daemon's path. After an error the daemon serves as before.
func (s *Service) Upgrade(who Principal) (Upgraded, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return Upgraded{}, err
	}
	s.noteAction(who, "daemon.upgrade", "version "+s.version, "") // Afterwards the store may be another process's.
	return s.upgrade()
}
