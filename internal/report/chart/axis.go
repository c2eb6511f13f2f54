package chart

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"

	"github.com/descent/descent/internal/base/text"
)

// An Axis has a label and a scale.
type Axis struct {
	Label string
	Scale Scale
}

// A Scale says how an axis places values, and which ones it always shows.
type Scale int

const (
	// Linear spans the data.
	Linear Scale = iota
	// Log spans the data, with a tick at powers of ten.
	Log
	// FromZero is linear, for data that is never negative.
	FromZero
	// Unit is linear from 0 to 1.
	Unit
	// Days is linear, for dates in days since 1970.
	Days
)

const (
	// farthest is the largest position drawn, so that the length of an axis cannot overflow.
	farthest = 1e300
	// marginShare of the data's span is added at each end, to keep marks off the frame.
	marginShare = 0.04
	// mostIntervals between ticks leave room for their labels on a small chart, and mostDates for theirs.
	mostIntervals, mostDates = 7, 3
	// finestSpan, relative to the values, keeps the labels of ticks short and distinct.
	finestSpan = 1e-5
)

// position returns where a value lies along the axis, and whether it can be shown.
func (a Axis) position(value float64) (float64, bool) {
	if a.Scale == Log {
		value = math.Log10(value)
	}
	return value, math.Abs(value) <= farthest
}

// layOut styles an axis whose Min and Max are those of the positions drawn on it.
func (a Axis) layOut(axis *plot.Axis) {
	axis.Min, axis.Max = a.limits(axis.Min, axis.Max)
	axis.Label.Text = a.Label
	axis.Label.TextStyle.Font = sans(11)
	axis.Label.Padding = 4
	axis.Tick.Label.Font = sans(10)
	axis.Tick.Length = 4
	axis.Tick.Marker = plot.TickerFunc(a.ticks)
	axis.Padding = 0
}

// limits returns the ends of an axis that holds the positions from low to high.
func (a Axis) limits(low, high float64) (from, to float64) {
	if a.Scale == Unit || low > high { // low > high when nothing was drawn
		return 0, 1
	}
	margin := max(marginShare*(high-low), finestSpan*math.Abs(high))
	if margin < 1/farthest || a.Scale == Log && high-low < 1 {
		margin = 0.5 // which gives a logarithmic axis at least one power of ten
	}
	if a.Scale == FromZero {
		return 0, high + margin
	}
	return low - margin, high + margin
}

// ticks returns ticks at round values.
func (a Axis) ticks(low, high float64) []plot.Tick {
	least := (high - low) / mostIntervals
	if a.Scale == Days {
		least = max(1, (high-low)/mostDates)
	}
	step := roundUp(least)
	if a.Scale == Log {
		step = math.Ceil(least)
	}
	const slack = 1e-6 // of a step, so that rounding does not lose the last tick
	var ticks []plot.Tick
	for k := int(math.Ceil(low / step)); float64(k) <= high/step+slack; k++ {
		at := float64(k) * step
		value := at
		if a.Scale == Log {
			value = math.Pow(10, at)
		}
		label := shortExponents.Replace(strconv.FormatFloat(value, 'g', 7, 64))
		if a.Scale == Days {
			label = text.Day(value)
		}
		ticks = append(ticks, plot.Tick{Value: min(at, high), Label: label})
	}
	return ticks
}

var shortExponents = strings.NewReplacer("e-0", "e-", "e+0", "e", "e+", "e")

// roundUp returns the least of 1, 2 or 5 times a power of ten that is at least x.
func roundUp(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= x {
			return factor * power
		}
	}
	return 10 * power
}
