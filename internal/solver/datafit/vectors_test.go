package datafit

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/descent/descent/loss"
)

func TestVectorsMatchTheirLosses(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, l := range loss.All() {
		if parameter := l.Profile().Parameter; parameter != nil {
			l = parameter.With(parameter.Above + 0.3)
		}
		const rows = 63
		var y, p, a, duals, low, high column
		for i := range rows {
			y[i], p[i] = math.Exp(rng.NormFloat64()), rng.NormFloat64()*math.Pow(10, 1.7-4*rng.Float64())
			if l.Traits().Classes {
				y[i] = math.Copysign(1, y[i]-1)
			} else if i%3 == 0 && l.Profile().Domain.Contains(0) {
				y[i] = 0
			}
			slope, _ := l.Derivatives(y[i], p[i])
			a[i] = -slope * float64(min(i, 1))
		}
		var got terms
		got.set(l, y[:rows], p[:], needValues|needDerivatives)
		setDuals(duals[:], l, y[:rows], a[:])
		setRanges(&low, &high, l, y[:rows])
		for i := range rows {
			slope, curvature := l.Derivatives(y[i], p[i])
			least, most := l.DualRange(y[i])
			want := [...]float64{l.Value(y[i], p[i]), slope, curvature, l.Dual(y[i], a[i]), least, most}
			for k, value := range [...]float64{got.value[i], got.slope[i], got.curvature[i], duals[i], low[i], high[i]} {
				if value != want[k] && !(math.Abs(value-want[k]) <= 1e-11*math.Abs(want[k])) {
					t.Errorf("%s at y = %v, p = %v: figure %d is %v, want %v", l.Name(), y[i], p[i], k, value, want[k])
				}
			}
		}
	}
}
