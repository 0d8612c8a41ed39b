package ui

import "math"

// Chart is a bar chart of stacked series over time. Its numbers only place the
// bars: every figure that a reader sees is text from the caller.
type Chart struct {
	Title  string
	Series []string // at most four, from the bottom up
	Bars   []Bar
	Tick   func(value float64) string // labels the value axis
	Least  float64                    // the smallest step that Tick can label
	Step   float64                    // fixes the value axis, if not 0
}

// Bar is one period of a chart.
type Bar struct {
	Label  string    // short, for the time axis
	Period string    // in full, for the tooltip
	Values []float64 // by series
	Texts  []string  // by series
}

// gridSteps is the number of intervals on the value axis.
const gridSteps = 4

// step returns a round interval such that gridSteps of them hold the tallest bar.
func (c Chart) step() float64 {
	if c.Step > 0 {
		return c.Step
	}
	need := c.Least
	if low, high := c.extent(); low < 0 && high > 0 {
		need = max(need, (high-low)/(gridSteps-1)) // one interval more, since 0 must fall on a line
	} else {
		need = max(need, (high-low)/gridSteps)
	}
	magnitude := math.Pow(10, math.Floor(math.Log10(need)))
	for _, round := range []float64{1, 1.5, 2, 3, 5} {
		// Half of the least step could not be labelled.
		if need <= round*magnitude && (round != 1.5 || magnitude > 2*c.Least) {
			return round * magnitude
		}
	}
	return 10 * magnitude
}

// extent is the lowest and the highest bar, or 0. Only a chart of one series may have negative values.
func (c Chart) extent() (low, high float64) {
	for _, bar := range c.Bars {
		low, high = min(low, bar.upTo(len(bar.Values))), max(high, bar.upTo(len(bar.Values)))
	}
	return low, high
}

// below is the number of intervals under 0.
func (c Chart) below(step float64) int {
	low, _ := c.extent()
	return int(math.Ceil(-low / step))
}

// upTo sums the bar's first n series.
func (b Bar) upTo(n int) (sum float64) {
	for _, value := range b.Values[:n] {
		sum += value
	}
	return sum
}

// labelled reports whether a bar has one of the time axis's labels, of which there is room for most.
func (c Chart) labelled(i, most int) bool {
	every := (len(c.Bars) + most - 1) / most
	return i%every == every/2
}
