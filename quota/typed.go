package quota

// Typed is the inverse of TypedLimit.Parse. It leaves out the defaults, and any raise.
func (l *Limit) Typed() TypedLimit {
	typed := TypedLimit{Dimension: string(l.Dimension), Window: string(l.Window), Amount: l.Amount.String()}
	if l.Target != All {
		typed.Target = string(l.Target)
	}
	if l.Action != Block {
		typed.Action = string(l.Action)
	}
	if l.Basis != EstimatedCost {
		typed.Basis = string(l.Basis)
	}
	return typed
}
