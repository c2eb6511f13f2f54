package inference

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/loss"
)

// A row whose loss has the slope g moves the weights by g·u, where u = H⁻¹x is its influence. The sandwich
// estimate of their variance is the sum of the squares of those moves, over independent rows or clusters (White 1980;
// Liang and Zeger 1986). It holds whatever the variance of the noise.
//
// A weight that rests on a few rows has a noisy estimate. If a is the variance that the loss expects of each move, the
// estimate has about (Σa)²/Σa² degrees of freedom (Satterthwaite 1946; Bell and McCaffrey 2002).

// moves are those sums, for each weight.
type moves struct{ squares, expected, expectedSquares []float64 }

func newMoves(weights int) moves {
	return moves{make([]float64, weights), make([]float64, weights), make([]float64, weights)}
}

func (m moves) add(other moves) {
	floats.Add(m.squares, other.squares)
	floats.Add(m.expected, other.expected)
	floats.Add(m.expectedSquares, other.expectedSquares)
}

func (m moves) errors(correction, mostFreedom float64) (all []standardError) {
	for j, squares := range m.squares {
		e := standardError{math.Sqrt(correction * squares), mostFreedom}
		if freedom := m.expected[j] * m.expected[j] / m.expectedSquares[j]; freedom < mostFreedom {
			e.freedom = freedom
		}
		e.freedom = max(1, e.freedom)
		all = append(all, e)
	}
	return all
}

// An influences finds those of rows, in the file's units.
type influences struct {
	// matrix is laid out as weights are. A row's scores under it are u and then, if they are wanted, the
	// row's orthonormal coordinates, whose squares add up to xᵀH⁻¹x.
	matrix         []float64
	weights, width int
}

func newInfluences(d *design, withCoordinates bool) influences {
	n := len(d.weights)
	f := influences{weights: n, width: n}
	if withCoordinates {
		f.width += d.rank()
	}
	f.matrix = make([]float64, n*f.width)
	for k, q := range d.combinations {
		restated := d.inFileUnits(d.centring.LeaveChange(q))
		for j, part := range q {
			if part == 0 {
				continue
			}
			floats.AddScaled(f.matrix[j*f.width:][:n], part, restated)
			if withCoordinates {
				f.matrix[j*f.width+n+k] = part
			}
		}
	}
	return f
}

// each visits some of a part's rows.
func (f influences) each(p *matrix.Part, wanted func(i int) bool, visit func(i int, u, coordinates []float64)) {
	var batch kernel.Batch
	var rows []int
	scores := make([]float64, min(p.Len(), kernel.BatchRows)*f.width)
	for next := 0; next < p.Len(); {
		batch.Reset()
		for rows = rows[:0]; next < p.Len() && len(rows) < kernel.BatchRows; next++ {
			if wanted(next) {
				rows = append(rows, next)
				batch.Add(p.Row(next))
			}
		}
		if len(rows) > 0 {
			batch.Scores(scores, f.matrix, f.width)
		}
		for k, i := range rows {
			own := scores[k*f.width:][:f.width]
			visit(i, own[:f.weights], own[f.weights:])
		}
	}
}

// robustErrors returns HC3 (MacKinnon and White 1985), which divides each residual by 1 − its row's leverage.
func robustErrors(x *matrix.Matrix, s sums, d *design, dispersion, freedom float64) []standardError {
	f := newInfluences(d, true)
	ofParts := make([]moves, len(x.Parts))
	x.Each(func(at int, p *matrix.Part) {
		m := newMoves(f.weights)
		f.each(p, func(int) bool { return true }, func(i int, u, coordinates []float64) {
			slope, curvature, count := s.slopes[at][i], s.curvatures[at][i], p.FrequencyOf(i)
			// A row that the weights fit exactly shows nothing of its noise, so it is given what the loss expects.
			const rounding = 1e-7
			square := dispersion * curvature
			if left := 1 - curvature*floats.Dot(coordinates, coordinates)/count; left > rounding {
				square = slope * slope / (left * left * count)
			}
			for j, influence := range u {
				expected := curvature * influence * influence
				m.squares[j] += square * influence * influence
				m.expected[j] += expected
				m.expectedSquares[j] += expected * expected / count
			}
		})
		ofParts[at] = m
	})
	all := newMoves(f.weights)
	for _, m := range ofParts {
		if m.squares != nil { // as it is, unless the pass was interrupted
			all.add(m)
		}
	}
	return all.errors(1, freedom)
}

// clusteredErrors has the corrections that R's vcovCL makes by default: G/(G − 1) for G clusters and, for
// least squares, (n − 1)/(n − k) too. It goes through the clusters in as many shares as the memory needs.
func clusteredErrors(x *matrix.Matrix, s sums, d *design, rows *block.Set, freedom float64) (_ []standardError, clusters int) {
	const bytesPerWeight, bytesPerCluster, roomShare = 16, 96, 4
	f := newInfluences(d, false)
	all := newMoves(f.weights)
	mostBytes := int64(x.Rows) * int64(bytesPerCluster+bytesPerWeight*f.weights)
	shares := uint64(1 + mostBytes*roomShare/rows.Home().Store.Room())
	for share := range shares {
		places := map[uint64]int{}
		var ofClusters [][]float64 // each has its move, and then the variance that is expected of that
		for at, p := range x.All() {
			f.each(p, func(i int) bool { return sample.Mix(p.Group[i])%shares == share }, func(i int, u, _ []float64) {
				place, seen := places[p.Group[i]]
				if !seen {
					place, places[p.Group[i]] = len(ofClusters), len(ofClusters)
					ofClusters = append(ofClusters, make([]float64, 2*f.weights))
				}
				move, expected := ofClusters[place][:f.weights], ofClusters[place][f.weights:]
				for j, influence := range u {
					move[j] += s.slopes[at][i] * influence
					expected[j] += s.curvatures[at][i] * influence * influence
				}
			})
		}
		for _, own := range ofClusters {
			for j, expected := range own[f.weights:] {
				all.squares[j] += own[j] * own[j]
				all.expected[j] += expected
				all.expectedSquares[j] += expected * expected
			}
		}
		clusters += len(ofClusters)
	}
	correction := float64(clusters) / float64(clusters-1)
	if d.model.Loss.Traits().Link == loss.Identity {
		correction *= (freedom + float64(d.rank()) - 1) / freedom
	}
	return all.errors(correction, float64(clusters-1)), clusters
}
