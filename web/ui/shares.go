package ui

// Share is one part of a whole. Size only sets its width.
type Share struct {
	Label, Text string
	Size        float64
}

// shareEdge is where the nth share starts, as a fraction of the whole.
func shareEdge(shares []Share, n int) float64 {
	var before, whole float64
	for i, share := range shares {
		whole += share.Size
		if i < n {
			before = whole
		}
	}
	if whole == 0 {
		return 0
	}
	return before / whole
}

func shareOf(shares []Share, n int) float64 { return shareEdge(shares, n+1) - shareEdge(shares, n) }

// Fall is one row of a waterfall: a level, which starts at 0, or a step from one level to the next.
type Fall struct {
	Label, Help string
	From, To    float64
	Level       bool
}

func (f Fall) tone() Tone {
	switch {
	case f.Level:
		return Neutral
	case f.To < f.From:
		return Good
	}
	return Warning
}

// fallScale returns what places a value on the waterfall's axis, as a fraction of it.
func fallScale(falls []Fall) func(float64) float64 {
	var least, most float64
	for _, f := range falls {
		least = min(least, f.From, f.To)
		most = max(most, f.From, f.To)
	}
	return func(value float64) float64 {
		if most == least {
			return 0
		}
		return (value - least) / (most - least)
	}
}
