package scheduler

const (
	// leastSamples is how many samples a fit needs before it is used.
	leastSamples = 4
	// fitMemory is about how many of the latest samples a fit follows.
	fitMemory = 512
	// A sample counts as at most outlierRatio times what the fit expects, since a stall says nothing of what work costs.
	outlierRatio = 4
	// leastIntercept is the share of the mean that a line keeps at x = 0, so that no work is ever free.
	leastIntercept = 0.05
	// usualWeight is how much the usual slope counts, as a variance of x over its squared mean.
	usualWeight = 0.05
)

// lineFit is a weighted least-squares fit of y = intercept + slope × x that forgets old samples.
type lineFit struct {
	// usualRatio is the slope over the intercept that stands in for as long as x hardly varies.
	usualRatio float64

	samples int
	// These are the weighted sums of 1, x, y, x² and xy.
	weight, x, y, xx, xy float64
}

func (f *lineFit) ready() bool { return f.samples >= leastSamples && f.y > 0 }

func (f *lineFit) add(x, y, weight float64) {
	if f.ready() {
		intercept, slope := f.line()
		y = min(y, outlierRatio*(intercept+slope*x))
	}
	const kept = 1 - 1.0/fitMemory
	f.samples++
	f.weight = kept*f.weight + weight
	f.x = kept*f.x + weight*x
	f.y = kept*f.y + weight*y
	f.xx = kept*f.xx + weight*x*x
	f.xy = kept*f.xy + weight*x*y
}

func (f *lineFit) mean() float64 { return f.y / f.weight }

// line returns a positive intercept and a slope that is not negative.
func (f *lineFit) line() (intercept, slope float64) {
	meanX := f.x / f.weight
	variance := f.xx/f.weight - meanX*meanX
	covariance := f.xy/f.weight - meanX*f.mean()
	steepest := (1 - leastIntercept) * f.mean() / meanX
	usualSlope := f.usualRatio * f.mean() / (1 + f.usualRatio*meanX)
	prior := usualWeight * meanX * meanX
	slope = (covariance + prior*usualSlope) / (variance + prior)
	slope = min(max(slope, 0), steepest)
	return f.mean() - slope*meanX, slope
}
