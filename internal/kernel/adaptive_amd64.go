//go:build !purego

package kernel

import "unsafe"

func prefetchAdaptive(features []uint32, w []Adaptive) {
	prefetchAdaptiveAMD64(unsafe.SliceData(features), len(features), &w[0].Iterate)
}

func prefetchWords(index, table []uint32) {
	prefetchWordsAMD64(unsafe.SliceData(index), len(index), &table[0])
}

func sumAdaptive(features []uint32, z []float32, w []Adaptive) (sum Adaptive) {
	if !hasAVX2 {
		return sumAdaptiveGo(features, z, w)
	}
	sumAdaptiveAVX2(unsafe.SliceData(features), unsafe.SliceData(z), len(z), &w[0].Iterate, &sum.Iterate)
	return sum
}

// adaptSome and advanceSome do the entries that fill whole vectors, and count them.

func adaptSome(features []uint32, z, rate []float32, w []Adaptive, square, floor float32) (done int, reach float32) {
	if !hasAVX2 || len(z) < 4 {
		return 0, 0
	}
	return len(z) &^ 3, adaptAVX2(&features[0], &z[0], len(z), &w[0].Iterate, &rate[0], square, floor)
}

func advanceSome(features []uint32, rate []float32, w []Adaptive, multiple, lead float32) (done int) {
	if !hasAVX2 || len(rate) < 4 {
		return 0
	}
	advanceAVX2(&features[0], &rate[0], len(rate), &w[0].Iterate, multiple, lead, 1)
	return len(rate) &^ 3
}
