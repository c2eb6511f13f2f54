package survey

import "math"

// Moments are a column's weighted mean and spread.
type Moments struct {
	// Squares is Σ weight·(x − Mean)².
	Weight, Mean, Squares float64
	Least, Most           float64
	// Ends has the low end and the high.
	Ends [2]End
	// Unread counts the numbers that are ambiguous or too large.
	Unread int
}

// merge is the update of Chan, Golub and LeVeque.
func (m *Moments) merge(o Moments) {
	m.Unread += o.Unread
	switch {
	case o.Weight == 0:
	case m.Weight == 0:
		o.Unread = m.Unread
		*m = o
	default:
		apart := o.Mean - m.Mean
		share := o.Weight / (m.Weight + o.Weight)
		m.Squares += o.Squares + apart*apart*m.Weight*share
		m.Weight += o.Weight
		m.Mean += apart * share
		m.Least = min(m.Least, o.Least)
		m.Most = max(m.Most, o.Most)
		m.Ends[0].merge(o.Ends[0])
		m.Ends[1].merge(o.Ends[1])
	}
}

// noise returns how far apart arithmetic's rounding may leave copies of one number
// of this size, as it leaves 0.1 + 0.2 and 0.3.
func (m *Moments) noise(areWhole bool) float64 {
	const (
		// Between these sizes are clocks and counters, whose every digit may be meant.
		leastCounter, mostCounter = 1e9, 0x1p64
		// roundings is the error of a short calculation, in units of the last place.
		roundings = 8
	)
	size := max(math.Abs(m.Least), math.Abs(m.Most))
	lastPlace := math.Nextafter(size, math.Inf(1)) - size
	switch {
	case size < leastCounter || size > mostCounter:
		return roundings * lastPlace
	case areWhole:
		return 0
	}
	return lastPlace
}

// scale returns the standard deviation or, if there is none, a size that is not 0.
func (m *Moments) scale() float64 {
	for _, size := range []float64{math.Sqrt(m.Squares / m.Weight), m.Most - m.Least, math.Abs(m.Mean)} {
		if size > 0 && !math.IsInf(size, 1) {
			return size
		}
	}
	return 1
}

// powerSums are about the first value, so that a large mean does not drown the spread.
type powerSums struct{ first, weight, sum, squares float64 }

type shiftedSums struct {
	powerSums
	low, high End
	// The ends keep no value between these.
	usualFrom, usualTo float64
}

func newShiftedSums() shiftedSums { return shiftedSums{usualFrom: math.Inf(1), usualTo: math.Inf(-1)} }

// isExtreme reports whether a value could be at either end.
func (s *shiftedSums) isExtreme(x float64) bool { return x <= s.usualFrom || x >= s.usualTo }

func (s *shiftedSums) addExtreme(x float64) {
	if s.low.reaches(-x) {
		s.low.add(-x, 1)
	}
	if s.high.reaches(x) {
		s.high.add(x, 1)
	}
	if s.low[endValues-1].Cells > 0 {
		s.usualFrom, s.usualTo = -s.low[endValues-1].Value, s.high[endValues-1].Value
	}
}

func (s powerSums) plus(x, weight float64) powerSums {
	if s.weight == 0 {
		s.first = x
	}
	d := x - s.first
	return powerSums{s.first, s.weight + weight, s.sum + weight*d, s.squares + weight*d*d}
}

func (s *shiftedSums) moments() Moments {
	mean := s.sum / s.weight
	return Moments{
		Weight: s.weight, Mean: s.first + mean, Squares: max(0, s.squares-s.sum*mean),
		Least: -s.low[0].Value, Most: s.high[0].Value, Ends: [2]End{s.low, s.high},
	}
}
