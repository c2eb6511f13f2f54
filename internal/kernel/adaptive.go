package kernel

import "math"

// An Adaptive is a weight with its own step size and its own running average.
// Four fit a cache line.
//
// The routines take a row as features and their values z. If a feature is repeated
// in a row, it may get only one of its steps.
type Adaptive struct {
	// The average is Iterate + Lag, which keeps its small changes from being rounded away.
	Iterate, Lag float32
	// Squares sums those of its gradients, and Count counts its steps.
	Squares, Count float32
}

// PrefetchAdaptive asks for a row's weights to be brought into the cache.
func PrefetchAdaptive(features []uint32, w []Adaptive) { prefetchAdaptive(features, w) }

// PrefetchWords asks for some elements of a table to be brought into the cache.
func PrefetchWords(index, table []uint32) { prefetchWords(index, table) }

// SumAdaptive returns the sum of z times each field.
func SumAdaptive(features []uint32, z []float32, w []Adaptive) Adaptive {
	return sumAdaptive(features, z[:len(features)], w)
}

// Adapt adds square·z² to Squares, sets rate to z/√(Squares + floor), and returns rate·z.
func Adapt(features []uint32, z, rate []float32, w []Adaptive, square, floor float32) (reach float32) {
	done, reach := adaptSome(features, z[:len(features)], rate[:len(features)], w, square, floor)
	for k := done; k < len(features); k++ {
		own := &w[features[k]]
		own.Squares += square * z[k] * z[k]
		rate[k] = z[k] / float32(math.Sqrt(float64(own.Squares+floor)))
		reach += rate[k] * z[k]
	}
	return reach
}

// Advance takes steps of multiple·rate. The average moves (1 + recency)/(Count + 1 + recency)
// of the way to the new iterate.
func Advance(features []uint32, rate []float32, w []Adaptive, multiple, recency float32) {
	for k := advanceSome(features, rate[:len(features)], w, multiple, 1+recency); k < len(features); k++ {
		own, step := &w[features[k]], multiple*rate[k]
		own.Iterate, own.Lag = own.Iterate+step, (own.Lag-step)*own.Count/(own.Count+(1+recency))
		own.Count++
	}
}

func sumAdaptiveGo(features []uint32, z []float32, w []Adaptive) (sum Adaptive) {
	for k, j := range features {
		sum = Adaptive{sum.Iterate + z[k]*w[j].Iterate, sum.Lag + z[k]*w[j].Lag, sum.Squares + z[k]*w[j].Squares, sum.Count + z[k]*w[j].Count}
	}
	return sum
}
