package ui

import "testing"

func TestAChartsAxisHoldsEveryBarAndZero(t *testing.T) {
	for _, values := range [][]float64{{0}, {7, 3}, {-7, -3}, {-0.01, 9}, {-9, 0.01}, {-4.1, 4.9}, {-6, 6}} {
		c := Chart{Least: 0.01}
		for _, value := range values {
			c.Bars = append(c.Bars, Bar{Values: []float64{value}})
		}
		step := c.step()
		bottom, top := -float64(c.below(step))*step, float64(gridSteps-c.below(step))*step
		if low, high := c.extent(); bottom > low || top < high {
			t.Errorf("%v: the axis runs from %v to %v", values, bottom, top)
		}
	}
}
