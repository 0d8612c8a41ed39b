package scheduler

// share is one client's part in the present contention.
type share struct {
	weight  float64
	waiting int     // waiting counts its turns that wait.
	served  float64 // served is the work that it was given, over its weight. It never falls.
	credit  float64 // credit is work that was charged in advance and then not used.
	// lastStart numbers its latest start, which breaks ties.
	lastStart int64
}

// shares holds each client's share for as long as any turn waits. While none
// waits, nothing is counted, so a lone client gets everything and owes nothing for it.
type shares map[string]*share

// join counts a turn that starts to wait. Its client is raised to the level of
// the neediest of those who wait already, so that time spent away earns it nothing.
func (all shares) join(t *Turn) {
	s := all[t.Client]
	if s == nil {
		s = &share{}
		all[t.Client] = s
	}
	if neediest := all.neediest(); s.waiting == 0 && neediest != nil {
		s.served = max(s.served, neediest.served)
	}
	s.weight = float64(t.Weight)
	s.waiting++
	t.share = s
}

// neediest returns the share of the waiting client that goes first, or nil if none waits.
func (all shares) neediest() (neediest *share) {
	for _, s := range all {
		if s.waiting > 0 && (neediest == nil || s.goesBefore(neediest)) {
			neediest = s
		}
	}
	return neediest
}

// served is 0 for a client that has had no turn in this contention.
func (all shares) served(client string) float64 {
	if s := all[client]; s != nil {
		return s.served
	}
	return 0
}

// waiting counts a client's turns that wait.
func (all shares) waiting(client string) int {
	if s := all[client]; s != nil {
		return s.waiting
	}
	return 0
}

func (s *share) goesBefore(other *share) bool {
	if s.served != other.served {
		return s.served < other.served
	}
	return s.lastStart < other.lastStart
}

// charge adds work to the share. Less than none becomes credit.
func (s *share) charge(work float64) {
	work -= s.credit
	s.credit = max(0, -work)
	s.served += max(0, work) / s.weight
}
