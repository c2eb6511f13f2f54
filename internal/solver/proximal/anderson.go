package proximal

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/matrix"
)

const (
	// andersonMemory is how many cycles an extrapolation draws on.
	andersonMemory = 8
	// andersonJitter is added to the diagonal of their Gram matrix, as a share of it, since they are nearly dependent.
	andersonJitter = 1e-10
)

// anderson speeds up a cycle of coordinate descent, by taking the combination of its last
// results whose moves most nearly cancel (Anderson 1965; Bertrand and Massias 2021).
// Once the signs have settled, that converges as a Krylov method does.
type anderson struct {
	// scales make the weights' moves comparable.
	scales         []float64
	results, moves [][]float64
}

func newAnderson(x *matrix.Matrix) *anderson {
	a := &anderson{scales: slices.Clone(x.Moments())}
	for j, moment := range a.scales {
		a.scales[j] = math.Sqrt(moment)
	}
	return a
}

func (a *anderson) forget() { a.results, a.moves = a.results[:0], a.moves[:0] }

// extrapolate takes a cycle's start, which it overwrites, and its result. It returns a guess
// at where the cycles are heading, or nil if it has none yet.
func (a *anderson) extrapolate(start, result []float64) []float64 {
	move := floats.SubTo(start, result, start)
	floats.Mul(move, a.scales)
	oldest := max(0, len(a.moves)+1-andersonMemory)
	a.moves = append(slices.Delete(a.moves, 0, oldest), move)
	a.results = append(slices.Delete(a.results, 0, oldest), slices.Clone(result))
	n := len(a.moves)
	if n < 2 {
		return nil
	}
	gram := kernel.NewMatrix(n, n)
	for i, first := range a.moves {
		for j := i; j < n; j++ {
			gram.Row(i)[j] = floats.Dot(first, a.moves[j])
		}
		gram.Row(i)[i] *= 1 + andersonJitter
	}
	linalg.Factor(gram, 1)
	shares := slices.Repeat([]float64{1}, n)
	linalg.Solve(gram, shares)
	floats.Scale(1/floats.Sum(shares), shares)

	// Summing differences keeps the digits that the results have in common.
	guess, difference := slices.Clone(result), make([]float64, len(result))
	for k, earlier := range a.results[:n-1] {
		floats.AddScaled(guess, shares[k], floats.SubTo(difference, earlier, result))
	}
	return guess
}
