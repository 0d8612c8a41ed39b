package console

import "launchpad/internal/route"

func setVisionModel(v *visit) (outcome, error) {
	_, err := v.service.SetVisionModel(v.who, v.seen(), route.Vision{Model: v.form("model")})
	return notice("Vision model saved.", err)
}
