package matrix_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/matrix/columns"
	"github.com/descent/descent/internal/matrix/hessian"
	"github.com/descent/descent/internal/matrix/stochastic"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

const rows, features = 3000, 30

// A fixture is a matrix, and its dense twin with a column of ones.
type fixture struct {
	*matrix.Matrix
	dense *mat.Dense
	rng   *rand.Rand
}

// forEachLayout tries sparse, binary and dense rows, on one thread and on three, in memory and paged.
func forEachLayout(t *testing.T, scores int, test func(t *testing.T, f fixture)) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, shape := range []naive.Shape{{Density: 0.2, Weighted: true}, {Density: 0.2, Binary: true}, {Density: 1}} {
		shape.Rows, shape.Features, shape.Loss = rows, features, loss.Squared{}
		p := naive.Random(rng, shape)
		dense := mat.NewDense(rows, features+1, nil)
		for i, x := range p.X {
			dense.SetRow(i, append(slices.Clone(x), 1))
			p.Y[i] = float64(i) // so that a label names its row
		}
		run := func(name string, source matrix.Source, threads int) {
			t.Run(name, func(t *testing.T) {
				m := matrix.New(t.Context(), source, scores, threads)
				defer m.Close()
				if m.IsPaged() != (name == "paged") {
					t.Fatalf("IsPaged is %v", m.IsPaged())
				}
				test(t, fixture{m, dense, rng})
			})
		}
		run("one thread", p.InBlocks(200, block.Home{}), 1)
		run("three threads", p.InBlocks(200, block.Home{}), 3)

		store := spill.NewStore(t.TempDir(), 32<<20)
		paged := p.InBlocks(100, block.DiskHome(store))
		paged.Budget.Reserved = store.Room() // which sends the numbers for each row to disk too
		run("paged", paged, 3)
		paged.Data.Free()
	}
}

func (f fixture) curvature(at, i int) float64 { return 1 + math.Mod(f.Parts[at].Y[i], 5) }

// hessian returns the sum of every row's term.
func (f fixture) hessian() *mat.Dense {
	var weighted, sum mat.Dense
	weighted.Apply(func(i, _ int, x float64) float64 { return float64(1+i%5) * x }, f.dense)
	sum.Mul(f.dense.T(), &weighted)
	return &sum
}

func TestProducts(t *testing.T) {
	for _, k := range []int{1, 3} {
		forEachLayout(t, k, func(t *testing.T, f fixture) {
			w := naive.Normals(f.rng, f.Size())
			var z, back mat.Dense
			z.Mul(f.dense, mat.NewDense(features+1, k, w))
			back.Mul(f.dense.T(), &z)

			scores, out := f.NewPerRow(k), naive.Normals(f.rng, f.Size())
			f.Score(scores, w)
			naive.CheckNear(t, "X·w", slices.Concat(scores...), z.RawMatrix().Data, 1e-12)
			f.Sweep(matrix.Pass{In: w, Out: out, Visit: func(matrix.Batch) {}})
			naive.CheckNear(t, "XᵀX·w", out, back.RawMatrix().Data, 1e-10)
		})
	}
}

func TestColumnSumsAndWholeHessian(t *testing.T) {
	forEachLayout(t, 1, func(t *testing.T, f fixture) {
		want := f.hessian()
		got := hessian.Sum(f.Matrix, hessian.Sample(f.Matrix, f.NewRowLists(), rows, f.curvature, rand.NewPCG(1, 1)), f.Threads)
		h := func(at, i, _ int) float64 { return f.curvature(at, i) }
		squares := f.ColumnSums(nil, true, h)
		for j := range features + 1 {
			naive.CheckNear(t, "the Hessian", got.Row(j)[j:], want.RawRowView(j)[j:], 1e-10)
			naive.CheckNear(t, "Σhx²", squares[j:j+1], []float64{want.At(j, j)}, 1e-10)
		}
		naive.CheckNear(t, "Σhx", f.ColumnSums(f.NewRowLists(), false, h), want.RawRowView(features), 1e-10)
	})
}

func TestSampledHessianIsUnbiased(t *testing.T) {
	forEachLayout(t, 1, func(t *testing.T, f fixture) {
		const samples, size = 12, rows / 4
		want, random := f.hessian(), rand.NewPCG(1, 1)
		ratio := 0.0
		for range samples {
			terms := hessian.Sample(f.Matrix, f.NewRowLists(), size, f.curvature, random)
			naive.CheckNear(t, "the sample's size", []float64{float64(len(terms))}, []float64{size}, 0.15)
			got := hessian.Sum(f.Matrix, terms, f.Threads)
			for j := range features + 1 {
				ratio += got.Row(j)[j] / want.At(j, j) / (samples * (features + 1))
			}
		}
		naive.CheckNear(t, "the mean share of the diagonal", []float64{ratio}, []float64{1}, 0.02)
	})
}

func TestSelectKeepsItsFeatures(t *testing.T) {
	forEachLayout(t, 1, func(t *testing.T, f fixture) {
		narrow, free := f.Select([]uint32{2, 17}, 0)
		defer free()
		scores, want := narrow.NewPerRow(1), make([]float64, rows)
		narrow.Score(scores, []float64{3, -5, 7})
		for i := range want {
			want[i] = 3*f.dense.At(i, 2) - 5*f.dense.At(i, 17) + 7
		}
		naive.CheckNear(t, "the scores", slices.Concat(scores...), want, 1e-13)
	})
}

// checkPermutation takes a matrix whose labels are the numbers of its rows.
func checkPermutation(t *testing.T, m *matrix.Matrix, lists matrix.RowLists) {
	alpha, random := m.NewPerRow(1), rand.NewPCG(1, 1)
	sampler := stochastic.NewSampler(m, alpha)
	var order stochastic.Order
	var visited []float64
	for window := range m.Windows(random) {
		stochastic.Shuffle(m, &order, window, lists, random)
		for batch := range sampler.Batches(order, random) {
			for _, example := range batch {
				*example.Alpha += example.Y
				visited = append(visited, example.Y)
			}
		}
	}
	if slices.IsSorted(visited) {
		t.Error("the rows came in order")
	}
	slices.Sort(visited)
	want := floats.Span(make([]float64, m.Rows), 0, float64(m.Rows-1))
	naive.CheckNear(t, "the rows visited", visited, want, 1e-12)
	naive.CheckNear(t, "the dual values", slices.Concat(alpha...), want, 1e-12)
}

func TestSamplerIsAPermutation(t *testing.T) {
	forEachLayout(t, 1, func(t *testing.T, f fixture) { checkPermutation(t, f.Matrix, nil) })

	// This many rows are shuffled as runs of neighbours.
	p := naive.Medium(naive.Kind{Loss: loss.Squared{}}, 10000, 1, 1, 0)
	for i := range p.Y {
		p.Y[i] = float64(i)
	}
	m := matrix.New(t.Context(), p.InBlocks(999, block.Home{}), 1, 1)
	checkPermutation(t, m, m.NewRowLists())
}

func TestColumnsAreTheTranspose(t *testing.T) {
	forEachLayout(t, 1, func(t *testing.T, f fixture) {
		if columns.CanTranspose(f.Matrix) == f.IsPaged() {
			t.Fatalf("CanTranspose is %v", columns.CanTranspose(f.Matrix))
		}
		if f.IsPaged() {
			return
		}
		transposed, h := columns.Transpose(f.Matrix), make([]float64, rows)
		for i := range h {
			h[i] = f.rng.Float64()
		}
		for j := range features {
			column := mat.Col(nil, j, f.dense)
			naive.CheckNear(t, "a column's product", []float64{transposed.Dot(j, h)}, []float64{floats.Dot(column, h)}, 1e-6)

			plain, weighted := make([]float64, rows), make([]float64, rows)
			transposed.AddWeighted(j, 1, nil, plain)
			transposed.AddWeighted(j, 1, h, weighted)
			naive.CheckNear(t, "a column", plain, column, 1e-6)
			naive.CheckNear(t, "a weighted column", weighted, floats.MulTo(column, column, h), 1e-6)
		}
	})
}
