package kernel_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/testkit/naive"
)

const columns = 70

// forEachRow tries rows of every length, layout and precision, with their values written out in full.
func forEachRow(test func(x kernel.Row, full []float64, sparse bool, rng *rand.Rand)) {
	rng := rand.New(rand.NewPCG(3, 4))
	for n := 1; n <= columns; n++ {
		scattered, leading := make([]uint32, n), make([]uint32, n)
		doubles, singles := naive.Normals(rng, n), make([]float32, n)
		rounded := make([]float64, n)
		for k, j := range rng.Perm(columns)[:n] {
			scattered[k], leading[k] = uint32(j), uint32(k)
			singles[k] = float32(doubles[k])
			rounded[k] = float64(singles[k])
		}
		spread := func(index []uint32, values []float64) []float64 {
			full := make([]float64, columns)
			for k, j := range index {
				full[j] = values[k]
			}
			return full
		}
		test(kernel.OnesRow(scattered), spread(scattered, slices.Repeat([]float64{1}, n)), true, rng)
		test(kernel.SparseRow(scattered, singles), spread(scattered, rounded), true, rng)
		test(kernel.DoubleRow(scattered, doubles), spread(scattered, doubles), true, rng)
		test(kernel.DenseRow(singles), spread(leading, rounded), false, rng)
		test(kernel.DoubleRow(nil, doubles), spread(leading, doubles), false, rng)
	}
}

func TestProductsAndTheirSizes(t *testing.T) {
	forEachRow(func(x kernel.Row, full []float64, _ bool, rng *rand.Rand) {
		w := naive.Normals(rng, columns)
		terms := floats.MulTo(make([]float64, columns), full, w)
		dot, size := kernel.DotWithSize(x, w, x)
		naive.CheckNear(t, "x·w twice, Σ|xw| and x·x", []float64{kernel.Dot(x, w), dot, size, kernel.SquaredNorm(x)},
			[]float64{floats.Sum(terms), floats.Sum(terms), floats.Norm(terms, 1), floats.Dot(full, full)}, 1e-13)
		want := floats.AddScaledTo(make([]float64, columns), w, -0.3, full)
		kernel.Axpy(-0.3, x, w)
		naive.CheckNear(t, "w + a·x", w, want, 1e-14)
	})
}

func TestMagnitudesAreAbsoluteProducts(t *testing.T) {
	forEachRow(func(x kernel.Row, full []float64, _ bool, rng *rand.Rand) {
		for _, k := range []int{1, 3} {
			w, z := naive.Normals(rng, columns*k), naive.Normals(rng, k)
			sizes, sums := naive.Normals(rng, k), naive.Normals(rng, columns*k)
			wantSizes, wantSums := make([]float64, k), slices.Clone(sums)
			for at := range w {
				wantSizes[at%k] += math.Abs(full[at/k] * w[at])
				wantSums[at] += math.Abs(full[at/k] * z[at%k])
			}
			kernel.Magnitudes(x, sizes, w, z, sums)
			naive.CheckNear(t, "the sizes", sizes, wantSizes, 1e-13)
			naive.CheckNear(t, "the sums", sums, wantSums, 1e-13)
		}
	})
}

func TestAddScaledStaysInItsVector(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for n := range columns {
		got, x := naive.Normals(rng, columns), naive.Normals(rng, columns)
		want := slices.Clone(got)
		floats.AddScaled(want[:n], 0.3, x[:n])
		kernel.AddScaled(got[:n], 0.3, x)
		naive.CheckNear(t, "the sum", got, want, 1e-14)
	}
}

func TestNarrowRounds(t *testing.T) {
	got := make([]float32, 5)
	if kernel.Narrow(got, []float64{0.5, 1<<24 + 1, -3, 2, 0.1}); !slices.Equal(got, []float32{0.5, 1 << 24, -3, 2, 0.1}) {
		t.Errorf("the values became %v", got)
	}
}
