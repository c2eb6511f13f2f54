package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// guarded returns n random numbers that end where reading or writing faults.
func guarded[T Number](t *testing.T, rng *rand.Rand, n int) []T {
	s := atPageEdge[T](t, n)
	for i := range s {
		s[i] = T(rng.NormFloat64())
	}
	return s
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-12*(1+math.Abs(b)) }

// forEveryRow calls check on rows of every layout and every length up to
// twice the widest unrolled loop, with arrays and weights at a page's edge.
func forEveryRow(t *testing.T, check func(t *testing.T, x Row, w []float64)) {
	for _, layout := range []string{"dense", "sparse", "ones"} {
		t.Run(layout, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 2))
			for n := range 101 {
				value, index := guarded[float32](t, rng, n), atPageEdge[uint32](t, n)
				for k, j := range rng.Perm(n) {
					index[k] = uint32(3*j + 2)
				}
				switch layout {
				case "dense":
					check(t, DenseRow(value), guarded[float64](t, rng, n))
				case "sparse":
					check(t, SparseRow(index, value), guarded[float64](t, rng, 3*n))
				default:
					check(t, OnesRow(index), guarded[float64](t, rng, 3*n))
				}
			}
		})
	}
}

func TestDot(t *testing.T) {
	forEveryRow(t, func(t *testing.T, x Row, w []float64) {
		want := 0.0
		for k := range x.Len() {
			j, v := x.Entry(k)
			want += v * w[j]
		}
		Prefetch(x)
		for _, got := range []float64{dotGo(x, w), Dot(x, w), DotAhead(x, w, Row{})} {
			if !near(got, want) {
				t.Fatalf("length %d: got %v, want %v", x.Len(), got, want)
			}
		}
	})
}

func TestAxpy(t *testing.T) {
	forEveryRow(t, func(t *testing.T, x Row, w []float64) {
		want, twin := slices.Clone(w), slices.Clone(w)
		for k := range x.Len() {
			j, v := x.Entry(k)
			want[j] += -1.5 * v
		}
		Axpy(-1.5, x, w)
		axpyGo(-1.5, x, twin)
		if !slices.EqualFunc(w, want, near) || !slices.EqualFunc(twin, want, near) {
			t.Fatalf("length %d: got %v, twin %v, want %v", x.Len(), w, twin, want)
		}
	})
}

func TestWide(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 9))
	forEveryRow(t, func(t *testing.T, x Row, narrow []float64) {
		for k := 1 + x.Len()%3; k < 27; k += 3 {
			w, z, want := guarded[float64](t, rng, len(narrow)*k), guarded[float64](t, rng, k), make([]float64, k)
			twin := slices.Clone(w)
			AxpyWide(z, x, w)
			axpyWideGo(z, x, twin)
			DotWide(z, x, w)
			dotWideGo(want, x, twin)
			if !slices.EqualFunc(w, twin, near) || !slices.EqualFunc(z, want, near) {
				t.Fatalf("length %d, %d scores: got %v, want %v", x.Len(), k, z, want)
			}
		}
	})
}

func TestAxpySquares(t *testing.T) {
	forEveryRow(t, func(t *testing.T, x Row, w []float64) {
		want := slices.Clone(w)
		axpySquaresGo(0.5, x, want)
		PrefetchWeights(x, w)
		axpySquares(0.5, x, w)
		if !slices.EqualFunc(w, want, near) {
			t.Fatalf("length %d: got %v, want %v", x.Len(), w, want)
		}
	})
}

func TestExpandAndSquaredNorm(t *testing.T) {
	forEveryRow(t, func(t *testing.T, x Row, w []float64) {
		want := make([]float64, len(w))
		axpyGo(3, x, want)
		Expand(w, 3, x)
		if !slices.Equal(w, want) {
			t.Fatalf("length %d: got %v, want %v", x.Len(), w, want)
		}
		if got, want := SquaredNorm(x), dotGo(x, want)/3; !near(got, want) {
			t.Fatalf("length %d: squared norm %v, want %v", x.Len(), got, want)
		}
	})
}

func TestMulAdd(t *testing.T) { checkProduct(t, MulAdd) }

func checkProduct(t *testing.T, mulAdd func(c, a, b Matrix)) {
	rng := rand.New(rand.NewPCG(3, 4))
	random := func(rows, columns int) Matrix {
		return AsMatrix(guarded[float64](t, rng, rows*columns), rows, columns)
	}
	for rows := range 10 {
		for columns := range 35 {
			for _, depth := range []int{0, 1, 5, 300} {
				a, b, c := random(rows, depth), random(depth, columns), random(rows, columns)
				if (rows+columns)%2 == 0 {
					a = random(depth, rows).T()
				}
				want := slices.Clone(c.Data)
				for i := range rows {
					for j := range columns {
						for k := range depth {
							want[i*columns+j] += a.Slice(i, i+1, k, k+1).Data[0] * b.Row(k)[j]
						}
					}
				}
				mulAdd(c, a, b)
				if !slices.EqualFunc(c.Data, want, near) {
					t.Fatalf("%d×%d by %d×%d: got %v, want %v", rows, depth, depth, columns, c.Data, want)
				}
			}
		}
	}
}

func TestArenaSlicesAreDisjointZeros(t *testing.T) {
	var arena Arena
	for _, n := range []int{0, 3, 1, 700_000, 5, 2_000_000, 9} {
		s := Carve[uint32](&arena, n)
		if len(s) != n || cap(s) != n || slices.Contains(s, 1) {
			t.Fatalf("Make(%d) has length %d and capacity %d, or overlaps an earlier slice", n, len(s), cap(s))
		}
		for i := range s {
			s[i] = 1
		}
	}
}

func BenchmarkMulAdd(b *testing.B) {
	x, c := NewMatrix(128, 784), NewMatrix(784, 784)
	for b.Loop() {
		MulAdd(c, x.T(), x)
	}
	b.ReportMetric(2*128*784*784*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
}
