package admin

import (
	"fmt"

	"launchpad/internal/store/setting"
	"launchpad/meter"
)

// Retention reads how long rows are kept.
func (s *Service) Retention(who Principal) (setting.Current[meter.Retention], error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return setting.Current[meter.Retention]{}, err
	}
	return s.retention()
}

func (s *Service) retention() (setting.Current[meter.Retention], error) {
	revision := s.ledger.RetentionRevision()
	kept, err := s.ledger.Retention()
	return setting.Current[meter.Retention]{Value: kept, Revision: revision}, err
}

// SetRetention changes how many days rows are kept.
func (s *Service) SetRetention(who Principal, seen setting.Revision, days int) (setting.Current[meter.Retention], error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return setting.Current[meter.Retention]{}, err
	}
	err := s.apply(who, func(change *setting.Change) error {
		before, err := s.ledger.Retention()
		if err != nil {
			return err
		}
		change.Log("retention.update", "request rows", fromTo(fmt.Sprint(before.Days, " days"), fmt.Sprint(days, " days")))
		return s.ledger.SetRetention(change, seen, days)
	})
	if err != nil {
		return setting.Current[meter.Retention]{}, err
	}
	return s.retention()
}
