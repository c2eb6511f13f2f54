package linalg_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/testkit/naive"
)

// upperGram returns XᵀX, and a copy of its upper triangle.
func upperGram(x *mat.Dense) (whole *mat.Dense, upper kernel.Matrix) {
	whole = new(mat.Dense)
	whole.Mul(x.T(), x)
	n, _ := whole.Dims()
	upper = kernel.NewMatrix(n, n)
	for j := range n {
		copy(upper.Row(j)[j:], whole.RawRowView(j)[j:])
	}
	return whole, upper
}

func randomColumns(n int) *mat.Dense {
	return mat.NewDense(3*n, n, naive.Normals(rand.New(rand.NewPCG(1, 1)), 3*n*n))
}

func TestMirrorCompletesASymmetricMatrix(t *testing.T) {
	for _, n := range []int{1, 32, 33, 70} {
		whole, upper := upperGram(randomColumns(n))
		linalg.Mirror(upper)
		for j := range n {
			naive.CheckNear(t, "a row", upper.Row(j), whole.RawRowView(j), 1e-12)
		}
	}
}

func TestRemoveSolvesTheSmallerSystem(t *testing.T) {
	x := randomColumns(9)
	whole, factor := upperGram(x)
	linalg.Factor(factor, 1)
	kept := []int{0, 1, 2, 3, 4, 5, 6, 7, 8}
	for _, place := range []int{4, 0, 6, 2} {
		factor = linalg.Remove(factor, place)
		kept = slices.Delete(kept, place, place+1)
		want, right := floats.Span(make([]float64, len(kept)), 1, 2), make([]float64, len(kept))
		for a, j := range kept {
			for b, k := range kept {
				right[a] += whole.At(j, k) * want[b]
			}
		}
		linalg.Solve(factor, right)
		naive.CheckNear(t, "the solution", right, want, 1e-11)
	}
}

func TestDependencesFindsAPlantedCombination(t *testing.T) {
	x := randomColumns(5)
	for i := range 15 {
		x.Set(i, 3, 2*x.At(i, 0)-0.5*x.At(i, 4))
	}
	_, gram := upperGram(x)
	found := slices.DeleteFunc(linalg.Regressions(gram, []int{4, 0, 1, 3, 2}), func(r linalg.Regression) bool { return !r.IsCollinear() })
	if len(found) != 1 || found[0].Column != 3 {
		t.Fatalf("it found %v", found)
	}
	naive.CheckNear(t, "the coefficients", found[0].Coefficients, []float64{2, 0, 0, 0, -0.5}, 1e-11)
}
