package dialect

// After returns the usage of an answer's latest round together with that of the rounds before it.
// The prompt is the latest round's, unless sumsPrompts is set.
func (u Usage) After(earlier Usage, sumsPrompts bool) Usage {
	u.Output += earlier.Output
	u.Reasoning += earlier.Reasoning
	u.Searches += earlier.Searches
	if sumsPrompts {
		u.Prompt += earlier.Prompt
		u.Cached += earlier.Cached
		u.Written += earlier.Written
		u.Written1h += earlier.Written1h
	}
	return u
}
