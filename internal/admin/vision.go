package admin

import (
	"cmp"

	"launchpad/internal/route"
	"launchpad/internal/store/setting"
)

// VisionModel returns the model that describes images for those that cannot see.
func (s *Service) VisionModel(who Principal) (setting.Current[route.Vision], error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return setting.Current[route.Vision]{}, err
	}
	return s.router.VisionModel(), nil
}

// SetVisionModel names that model, or none.
func (s *Service) SetVisionModel(who Principal, seen setting.Revision, typed route.Vision) (setting.Current[route.Vision], error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return setting.Current[route.Vision]{}, err
	}
	err := s.apply(who, func(change *setting.Change) error {
		before := s.router.VisionModel().Value
		after, err := s.router.SetVisionModel(change, seen, typed)
		if err != nil || !change.Modified() {
			return err
		}
		change.Log("vision.update", "the vision model", fromTo(cmp.Or(before.Model, "none"), cmp.Or(after.Model, "none")))
		return nil
	})
	return s.router.VisionModel(), err
}
