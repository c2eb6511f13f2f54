// Package gram is the matrix of a kernel's values among rows.
//
// Every kernel here is a function of one inner product. A row x, as a query, becomes (2γx, −γ‖x‖², −γ) or (γx, c, 0), and as a
// column (x, 1, ‖x‖²). So a tile of the matrix is one matrix product, followed by an exponential or a power.
package gram

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/descent/descent/internal/kernel"
)

// A Kernel is exp(−γ‖x − z‖²) if it is radial, and otherwise (γ·x·z + Coef0)^Degree, where Coef0 is not negative.
type Kernel struct {
	IsRadial     bool
	Gamma, Coef0 float64
	Degree       int
}

// A Space is a kernel, with the way that rows are measured for it.
type Space struct {
	Kernel
	// Rows are measured from any centre, which a radial kernel does not feel, and multiplied by scale. That keeps the terms of
	// the product near 1, wherever the rows lie.
	centre []float64
	scale  float64
	// width counts the features that columns may have.
	width int
	// A sparse space multiplies only the nonzeros, of which a row has at most longest.
	isSparse bool
	longest  int
}

// Below leastDensity, an index of the nonzeros is faster than a dense product.
const leastDensity = 1.0 / 30

// NewSpace returns the space for columns that are among some rows.
func NewSpace(k Kernel, rows []kernel.Row) *Space {
	s, entries := &Space{Kernel: k, scale: math.Sqrt(k.Gamma), longest: 1}, 0
	for _, x := range rows {
		entries, s.longest = entries+x.Len(), max(s.longest, x.Len())
		for at := 0; !x.IsDense() && at < x.Len(); at++ {
			j, _ := x.Entry(at)
			s.width = max(s.width, j+1)
		}
	}
	s.width = max(s.width, s.longest)
	s.isSparse = float64(entries) < leastDensity*float64(len(rows))*float64(s.width)
	if k.IsRadial && !s.isSparse && len(rows) > 0 {
		s.centre = s.trimmedMean(rows)
	}
	return s
}

// trimmedMean returns a point amid the rows, which a wild one does not move.
func (s *Space) trimmedMean(rows []kernel.Row) []float64 {
	const sampled, trimmed = 64, 8 // an eighth is trimmed at each end
	count := min(sampled, len(rows))
	sample := kernel.NewMatrix(count, s.width)
	for k := range count {
		kernel.Expand(sample.Row(k), 1, rows[k*len(rows)/count])
	}
	mean, values := make([]float64, s.width), make([]float64, count)
	for j := range mean {
		for k := range values {
			values[k] = sample.Row(k)[j]
		}
		slices.Sort(values)
		mean[j] = stat.Mean(values[count/trimmed:count-count/trimmed], nil)
	}
	return mean
}

// depth returns the length of a query or a column in a dense space.
func (s *Space) depth() int { return s.width + 2 }

// gain returns γ for rows as they are measured.
func (s *Space) gain() float64 { return s.Gamma / s.scale / s.scale }

// measure returns a row's squared length. In a dense space it also sets point to the row's first features.
func (s *Space) measure(point []float64, x kernel.Row) float64 {
	if s.isSparse {
		return s.scale * s.scale * kernel.SquaredNorm(x)
	}
	beyond := 0.0
	if x.IsDense() && x.Len() <= s.width {
		kernel.Expand(point, 1, x)
	} else {
		clear(point)
		for at := range x.Len() {
			if j, value := x.Entry(at); j < s.width {
				point[j] = value
			} else {
				beyond += s.scale * value * s.scale * value
			}
		}
	}
	if s.centre != nil {
		kernel.AddScaled(point, -1, s.centre)
	}
	kernel.ScaleTo(point, s.scale, point)
	return floats.Dot(point, point) + beyond
}

// newPoint returns scratch space for measure.
func (s *Space) newPoint() []float64 {
	if s.isSparse {
		return nil
	}
	return make([]float64, s.width)
}

// The relative error of one operation.
const singleRounding, doubleRounding = 0x1p-24, 0x1p-53

// errorOf returns a row's part in the error of its values, given its squared length. A value is within the sum of its two rows' parts.
func (s *Space) errorOf(square float64, isDouble bool) float64 {
	const besideSum = 16 // roundings: of the inputs, the last two terms and the power
	terms := s.depth()
	if s.isSparse {
		terms = s.longest
	}
	rounding := doubleRounding
	switch {
	case isDouble:
		terms *= 2 // the squared lengths then round as much
	case s.isSparse:
		rounding = singleRounding
	default:
		rounding, terms = singleRounding, kernel.SingleRoundings(terms)
	}
	// By Cauchy and Schwarz, the terms' sizes add up to at most the mean of the rows' own products.
	if s.IsRadial { // e^t moves less than t does, below 0
		return rounding * (float64(terms+besideSum)*s.gain()*square + kernel.ExpRoundings/2)
	}
	return rounding * float64((terms+besideSum)*s.Degree) * math.Pow(s.gain()*square+s.Coef0, float64(s.Degree)) / 2
}

// errorInSum also allows for adding up a panel's values in float32, and for those that it cannot hold.
func (s *Space) errorInSum(square float64) float64 {
	const least = 0x1p-100
	largest, terms := 1.0, densePanel
	if !s.IsRadial {
		largest = math.Pow(s.gain()*square+s.Coef0, float64(s.Degree))
	}
	if s.isSparse {
		terms = 1 << 16
	}
	return s.errorOf(square, false) + singleRounding*float64(kernel.SingleRoundings(terms)+1)*largest/2 + least
}
