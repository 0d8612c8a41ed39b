package ui

import "math"

// Chart is a bar chart of stacked series over time. Its numbers only place the
// bars: every figure that a reader sees is text from the caller.
type Chart struct {
	Title string
	// Series names at most four series, from the bottom up.
	Series []string
	Bars   []Bar
	// Tick labels the value axis.
	Tick func(value float64) string
	// Least is the smallest step that Tick can label.
	Least float64
	// Step, unless it is 0, fixes the value axis.
	Step float64
}

// Bar is one period of a chart.
type Bar struct {
	// Label is short, for the time axis.
	Label string
	// Period is the same in full, for the tooltip.
	Period string
	// Values and Texts have an entry for each series.
	Values []float64
	Texts  []string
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
		// One interval is spare, since 0 must fall on a line.
		need = max(need, (high-low)/(gridSteps-1))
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
		height := bar.upTo(len(bar.Values))
		low = min(low, height)
		high = max(high, height)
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

// labelled reports whether a bar gets a label on the time axis. The argument most bounds the number of labels.
func (c Chart) labelled(i, most int) bool {
	every := (len(c.Bars) + most - 1) / most
	return i%every == every/2
}
