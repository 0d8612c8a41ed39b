package meter

// GuardAction is what became of a secret that was about to leave the box.
type GuardAction string

// The actions.
const (
	KeptAtHome    GuardAction = "kept_at_home"
	Replaced      GuardAction = "replaced"
	SecretRefused GuardAction = "refused"
)

// Secret says that a request held secrets of one kind in one place. It never has their values.
type Secret struct {
	Kind   string      `json:"kind" doc:"The id of a built-in rule, or the name of an administrator's pattern."`
	Place  string      `json:"place" doc:"Where it was, in the request as the provider would have got it."`
	Action GuardAction `json:"action" doc:"kept_at_home, replaced or refused."`
}

func (c *coder) secrets(list *[]Secret) {
	secrets := *list
	each(c, &secrets, func(s *Secret) {
		text(c, &s.Kind)
		text(c, &s.Place)
		text(c, &s.Action)
	})
	if c.reading && len(secrets) > 0 {
		*list = secrets
	}
}
