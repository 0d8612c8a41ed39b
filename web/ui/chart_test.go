package ui

import (
	"fmt"
	"strings"
	"testing"
)

func TestAChartWithNoBarToDrawSaysSo(t *testing.T) {
	for _, value := range []float64{0, 1, -1} {
		var html strings.Builder
		c := Chart{Least: 1, Bars: []Bar{{Values: []float64{value}}}, Tick: func(v float64) string { return fmt.Sprint(v) }}
		if err := BarChart(c).Render(t.Context(), &html); err != nil || strings.Contains(html.String(), "Nothing to plot") != (value == 0) {
			t.Errorf("a bar of %v gives %s, %v", value, &html, err)
		}
	}
}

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
