package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDotWithSizeMatchesItsTwin(t *testing.T) {
	forEveryRow(t, func(t *testing.T, x Row, w []float64) {
		wantDot, wantSize := dotWithSizeGo(x, w)
		for _, next := range []Row{x, {}} {
			dot, size := DotWithSize(x, w, next)
			if !near(dot, wantDot) || !near(size, wantSize) {
				t.Fatalf("length %d: got %v and %v, want %v and %v", x.Len(), dot, size, wantDot, wantSize)
			}
		}
	})
}

func TestAxpyAbsoluteMatchesItsTwin(t *testing.T) {
	forEveryRow(t, func(t *testing.T, x Row, w []float64) {
		want := slices.Clone(w)
		axpyAbsoluteGo(0.3, x, want)
		axpyAbsolute(0.3, x, w)
		if !slices.EqualFunc(w, want, near) {
			t.Fatalf("length %d: got %v, want %v", x.Len(), w, want)
		}
	})
}

func TestAddScaledMatchesItsTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for n := range 101 {
		got, x := guarded[float64](t, rng, n), guarded[float64](t, rng, n)
		want := slices.Clone(got)
		addScaledGo(want, -0.3, x)
		AddScaled(got, -0.3, x)
		if !slices.EqualFunc(got, want, near) {
			t.Fatalf("length %d: got %v, want %v", n, got, want)
		}
	}
}

// A tile that overhung its view would change the matrix around it.
func TestMulAddOnViewsMatchesItsTwin(t *testing.T) {
	const side, depth = 30, 7
	rng := rand.New(rand.NewPCG(7, 8))
	random := func() Matrix { return AsMatrix(guarded[float64](t, rng, side*side), side, side) }
	a, b, got := random(), random(), random()
	for rows := range 14 {
		for columns := range side - 2 {
			want := AsMatrix(slices.Clone(got.Data), side, side)
			left, right := a.Slice(2, 2+rows, 3, 3+depth), b.Slice(1, 1+depth, 2, 2+columns)
			mulAddGo(want.Slice(1, 1+rows, 1, 1+columns), left, right)
			MulAdd(got.Slice(1, 1+rows, 1, 1+columns), left, right)
			if !slices.EqualFunc(got.Data, want.Data, near) {
				t.Fatalf("%d rows and %d columns: got %v, want %v", rows, columns, got.Data, want.Data)
			}
		}
	}
}

// A prefetch has no result, but it reads the index, and would fault if it read too far.
func TestPrefetchesStayInTheirIndex(t *testing.T) {
	weights, words, adaptive := make([]float64, 1), make([]uint32, 1), make([]Adaptive, 1)
	for n := 1; n < 20; n++ {
		index := atPageEdge[uint32](t, n)
		PrefetchSlice(index)
		prefetchWeights(OnesRow(index), weights)
		PrefetchWords(index, words)
		PrefetchAdaptive(index, adaptive)
	}
}
