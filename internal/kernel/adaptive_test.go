package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAdaptiveRoutinesFollowTheirFormulas(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	near := func(got float32, want float64) bool { return math.Abs(float64(got)-want) < 1e-4*(1+math.Abs(want)) }
	for n := range 20 {
		w, features := make([]Adaptive, 30), make([]uint32, n)
		z, rate := make([]float32, n), make([]float32, n)
		for j := range w {
			w[j] = Adaptive{random.Float32(), random.Float32(), random.Float32(), float32(j)}
		}
		for k, j := range random.Perm(len(w))[:n] {
			features[k], z[k] = uint32(j), random.Float32()-0.5
		}
		before, sum, twin := append([]Adaptive(nil), w...), SumAdaptive(features, z, w), sumAdaptiveGo(features, z, w)
		reach := Adapt(features, z, rate, w, 2, 4)
		Advance(features, rate, w, 3, 8)
		wantReach := 0.0
		for k, j := range features {
			old, x := before[j], float64(z[k])
			squares := float64(old.Squares) + 2*x*x
			iterate, mean := float64(old.Iterate)+3*x/math.Sqrt(squares+4), float64(old.Iterate+old.Lag)
			mean += (iterate - mean) * 9 / float64(old.Count+9)
			if wantReach += x * x / math.Sqrt(squares+4); !near(w[j].Iterate, iterate) || !near(w[j].Iterate+w[j].Lag, mean) ||
				!near(w[j].Squares, squares) || w[j].Count != old.Count+1 {
				t.Fatalf("entry %d of %d: %v became %v", k, n, old, w[j])
			}
		}
		if !near(reach, wantReach) || !near(sum.Iterate, float64(twin.Iterate)) || !near(sum.Lag, float64(twin.Lag)) {
			t.Errorf("%d entries: reach %v for %v, sum %v for %v", n, reach, wantReach, sum, twin)
		}
	}
}

func TestClassifyBytesMatchesItsTwin(t *testing.T) {
	var text [64]byte
	for first := range 256 {
		for k := range text {
			text[k] = byte(first + 3*k)
		}
		blanks, marks := ClassifyBytes(&text, ':', '|')
		if wantBlanks, wantMarks := classifyBytesGo(&text, ':', '|'); blanks != wantBlanks || marks != wantMarks {
			t.Fatalf("%q: got %x and %x", text, blanks, marks)
		}
	}
}
