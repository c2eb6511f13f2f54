package kernel

import (
	"math"
)

// The routines here measure the sizes of products' terms, which bound their rounding.

// DotWithSize returns x·w and Σ|xⱼwⱼ|. It fetches next as DotAhead does.
func DotWithSize(x Row, w []float64, next Row) (dot, size float64) { return dotWithSize(x, w, next) }

func dotWithSizeGo(x Row, w []float64) (dot, size float64) {
	for k := range x.Len() {
		j, value := x.Entry(k)
		dot += value * w[j]
		size += math.Abs(value * w[j])
	}
	return dot, size
}

// Magnitudes is DotWide and AxpyWide in absolute values. It sets sizes to |x|·|W|,
// and adds the outer product of |x| and |z| to sums.
func Magnitudes(x Row, sizes, w, z, sums []float64) {
	k := len(z)
	if k == 1 {
		_, sizes[0] = dotWithSize(x, w, x)
		axpyAbsolute(math.Abs(z[0]), x, sums)
		return
	}
	clear(sizes)
	for entry := range x.Len() {
		j, value := x.Entry(entry)
		for s := range z {
			sizes[s] += math.Abs(value * w[j*k+s])
			sums[j*k+s] += math.Abs(value * z[s])
		}
	}
}

func axpyAbsoluteGo(a float64, x Row, w []float64) {
	for k := range x.Len() {
		j, value := x.Entry(k)
		w[j] += a * math.Abs(value)
	}
}
