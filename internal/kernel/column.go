package kernel

import "math"

// The routines here serve coordinate descent, in which a Row is a column.

// Arrays returns the features and the values that a float32 row stores. The first is nil if
// the row is dense, and the second if every value is 1.
func (r Row) Arrays() (features []uint32, values []float32) {
	if r.index != nil {
		features = r.indices()
	}
	if r.value != nil {
		values = r.values()
	}
	return features, values
}

// AxpyWeighted adds a·xⱼ·hⱼ to each vⱼ.
func AxpyWeighted(a float64, x Row, h, v []float64) {
	h = h[:len(v)]
	switch features, values := x.Arrays(); {
	case x.double:
		for k := range x.Len() {
			j, value := x.Entry(k)
			v[j] += a * value * h[j]
		}
	case values == nil:
		for _, j := range features {
			v[j] += a * h[j]
		}
	case features == nil:
		h, v = h[:len(values)], v[:len(values)]
		for j, value := range values {
			v[j] += a * float64(value) * h[j]
		}
	default:
		values = values[:len(features)]
		for k, j := range features {
			v[j] += a * float64(values[k]) * h[j]
		}
	}
}

// PassField adds curvatureᵢ·(change[codeᵢ] + shift) to each slopeᵢ, and then that to sums[nextᵢ]. Every code must be in its table.
func PassField(slope, curvature []float64, code, next []uint32, change, sums []float64, shift float64) {
	n := len(slope)
	for i := passSomeOfField(slope, curvature[:n], code[:n], next[:n], change, sums, shift); i < n; i++ {
		slope[i] += curvature[i] * (change[code[i]] + shift)
		sums[next[i]] += slope[i]
	}
}

// DotShrunk returns x·w for a sparse float32 row with values, where w is v with each element moved towards 0 by some amount.
func DotShrunk(x Row, v []float64, by float64) float64 {
	values, twice := x.values(), 0.0
	for k, j := range x.indices() {
		twice += float64(values[k]) * (2*v[j] + math.Abs(v[j]-by) - math.Abs(v[j]+by))
	}
	return twice / 2
}
