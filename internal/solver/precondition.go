package solver

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
)

// A Preconditioner stands in for the Hessian. With few features it is the
// Cholesky factor of the Hessian of a sample of rows, which undoes any scaling
// and correlation of the columns. With many it is the diagonal, taken about the
// columns' means if there is an intercept to absorb them.
//
// The softmax has one for each class, as if the others' scores were fixed.
type Preconditioner struct {
	// Factors are laid out by kernel.NewMatrix, and nil while the diagonal serves.
	Factors [][]float64
	// With an L1 penalty the free weights change, so the Hessians are kept, and
	// each factor is of the features in its face.
	Hessians [][]float64
	Faces    [][]int
	Damping  float64

	Diagonal, Means []float64

	Spent           float64 // work that a fresh factor would have saved
	FreshIterations int     // what the factor needed when it was new
	Growth          int     // how many times the sample has been quadrupled
}

func (p *Preconditioner) solveCost() float64 {
	if p.Factors == nil {
		return 0
	}
	return float64(len(p.Factors[0]) / 2)
}

// flopsPerEntry is how many multiplications a matrix product does in the time
// that a pass takes over one entry.
const flopsPerEntry = 12

// canFactor reports whether a factor's memory is in proportion to the data's.
func (t *task) canFactor() bool { return t.fitsFactor && t.size()*t.features <= max(1<<24, t.entries) }

func pairsCost(length float64) float64 { return length * (length + rowOverhead) / 4 }

// outerCost returns the work of adding one row of a given length to a Hessian.
func (t *task) outerCost(length float64) float64 {
	d := float64(t.features + 1)
	return min(pairsCost(length), d+d*d/2/flopsPerEntry)
}

// sampleSize returns how many of so many rows to build a factor from: several
// for each feature, and up to a few hundred if they cost under a few passes.
func (t *task) sampleSize(rows, growth int) float64 {
	d := float64(t.features + 10)
	affordable := 4 / t.classFactor() * t.passCost() / t.outerCost(float64(t.entries)/float64(t.rows)+1)
	fits := float64(t.store.Room() / int64(256*t.Scores*t.Budget.Sharers))
	return min(float64(rows), fits, min(max(6*d, affordable), 400*d)*math.Pow(4, float64(growth)))
}

func (t *task) costOfFactor(sample float64) float64 {
	d := float64(t.features + 1)
	return t.classFactor() * (sample*t.outerCost(float64(t.entries)/float64(t.rows)+1) + d*d*(1+d/6/flopsPerEntry))
}

// classFactor is how much more the number of scores slows a factor than a pass.
func (t *task) classFactor() float64 { return min(3, float64(t.Scores)) }

// factorCost returns the work of a factor when every row is curved.
func (t *task) factorCost() float64 { return t.costOfFactor(t.sampleSize(t.rows, 0)) }

func (s *system) curvedRows() int { return s.curved.count() }

func (s *system) buildCost() float64 {
	return s.costOfFactor(s.sampleSize(s.curvedRows(), s.Preconditioner.Growth))
}

// columnSums returns Σ hᵢxᵢⱼ or Σ hᵢxᵢⱼ² over the given rows, for each feature
// and for the intercept's column of ones.
func (t *task) columnSums(only rowLists, squared bool, h func(at, i, score int) float64) []float64 {
	sums := t.newWeights()
	weigh := func(at int, _ *part, rows []int32, z []float64) {
		for k := range z {
			z[k] = h(at, int(rows[k/t.Scores]), k%t.Scores)
		}
	}
	t.sweep(sweep{only: only, out: sums, visit: weigh, squared: squared})
	return sums
}

func (s *system) columnMoments() []float64 {
	if s.moments == nil {
		work := *s.work // a resumed run computes them again, and must not count that
		s.moments = s.columnSums(nil, true, func(at, i, _ int) float64 { return s.share(&s.parts[at], i) })
		*s.work = work
	}
	return s.moments
}

// curvatureOf returns a row's second derivative in one score.
func (s *system) curvatureOf(at, i, score int) float64 {
	h := s.Curvature[at][i*s.Scores+score]
	if s.Scores > 1 {
		return h * max(1e-16, 1-h/s.share(&s.parts[at], i))
	}
	return h
}

// flat is the curvature assumed of rows that have none.
const flat = 1e-6

// flatCurvature stands in for weight j's where no row and no penalty gives any.
func (s *system) flatCurvature(j int) float64 {
	return flat*s.columnMoments()[j] + minDivisor
}

func (s *system) buildDiagonal() {
	p, k := &s.Preconditioner, s.Scores
	s.fresh = true
	if p.Diagonal = s.columnSums(s.curved, true, s.curvatureOf); s.Intercept {
		p.Means = s.columnSums(s.curved, false, s.curvatureOf)
	} else {
		p.Means = s.newWeights()
	}
	for score := range k {
		total := s.intercepts(p.Diagonal)[score]
		for j := score; j < len(p.Diagonal); j += k {
			if p.Means[j] /= total; !s.Intercept || total == 0 || j/k == s.features {
				p.Means[j] = 0
			}
			// The whole diagonal would scatter the many eigenvalues that sit at λ,
			// so a hundredth of it is used (Hsia, Chiang and Lin 2018).
			spread := max(p.Diagonal[j]-total*p.Means[j]*p.Means[j], 1e-14*p.Diagonal[j])
			if p.Diagonal[j] = s.ridge(j/k) + (spread+s.damping(j))/100; p.Diagonal[j] == 0 {
				p.Diagonal[j] = s.flatCurvature(j)
			}
		}
	}
}

func (s *system) buildFactor() {
	p := &s.Preconditioner
	*p = Preconditioner{Growth: p.Growth, Factors: make([][]float64, s.Scores)}
	s.enough = 0 // it was in another measure
	size := s.sampleSize(s.curvedRows(), p.Growth)
	*s.work += s.costOfFactor(size)
	whole := int(size) >= s.curvedRows()
	var diagonal []float64
	if !whole {
		diagonal = s.columnSums(s.curved, true, s.curvatureOf)
	}
	distinct := s.Scores
	if s.classesAreAlike() {
		distinct = 1
	}
	samples, matrices := make([][]weightedRow, distinct), make([][]float64, distinct)
	for score := range samples {
		samples[score] = s.sampleRows(size, score)
	}
	if s.Scores > 1 && s.L2 == 0 {
		s.columnMoments() // now, since the threads below may need them
	}
	threads := max(1, s.threads/distinct)
	parallel.For(s.threads, distinct, func(_, score int) {
		h := s.hessianOf(samples[score], score, diagonal, threads)
		if matrices[score] = h.Data; s.L1 == 0 {
			linalg.Factor(h, threads)
		}
	})
	if matrices = slices.Repeat(matrices, s.Scores/distinct); s.L1 == 0 {
		p.Factors = matrices
	} else {
		p.Hessians = matrices
	}
	s.factorFaces()
	// Forming the matrix loses half the digits, which iterations on the rows get back.
	s.exact = whole && s.Scores == 1 && !s.double
}

// classesAreAlike reports whether every class has the same Hessian, as at w = 0.
func (s *system) classesAreAlike() bool {
	for at := range s.all() {
		for row := range slices.Chunk(s.Curvature[at], s.Scores) {
			if slices.Min(row) != slices.Max(row) {
				return false
			}
		}
	}
	return true
}

// hessianOf estimates one score's Hessian, given its diagonal if the sample is not whole.
func (s *system) hessianOf(rows []weightedRow, score int, diagonal []float64, threads int) kernel.Matrix {
	n := s.features + 1
	h := kernel.NewMatrix(n, n)
	s.addOuterProducts(h, rows, threads)
	for j := range n {
		entry, weight := &h.Row(j)[j], j*s.Scores+score
		if diagonal != nil && *entry < diagonal[weight]/4 { // a rare feature escaped the sample
			*entry = diagonal[weight]
		}
		if *entry += s.ridge(j) + 1e-13**entry; *entry == 0 && j < s.features {
			*entry = s.flatCurvature(weight)
		} else if *entry == 0 {
			*entry = flat
		}
		if !s.Intercept && j < s.features {
			h.Row(j)[s.features] = 0
		}
	}
	return h
}

// factorFaces factors the kept Hessians on the weights that are now free.
func (s *system) factorFaces() {
	p, n := &s.Preconditioner, s.features+1
	for score, data := range p.Hessians {
		var face []int
		for j := range n {
			if s.free[j*s.Scores+score] {
				face = append(face, j)
			}
		}
		if score == len(p.Faces) {
			p.Faces = append(p.Faces, nil)
		} else if slices.Equal(face, p.Faces[score]) && p.Damping == s.Damping {
			continue
		}
		whole, h := kernel.PaddedMatrix(data, n, n), kernel.NewMatrix(len(face), len(face))
		for a, j := range face {
			from, to := whole.Row(j), h.Row(a)
			for b := a; b < len(face); b++ {
				to[b] = from[face[b]]
			}
			to[a] += s.damping(j*s.Scores + score)
		}
		linalg.Factor(h, s.threads)
		p.Factors[score], p.Faces[score] = h.Data, face
		size := float64(len(face))
		*s.work += size * size * (1 + size/6/flopsPerEntry)
	}
	p.Damping = s.Damping
}

// precondition sets z to M⁻¹·r.
func (s *system) precondition(z, r []float64) {
	p, k := &s.Preconditioner, s.Scores
	defer s.restrict(z)
	if p.Factors == nil {
		for score, intercept := range s.intercepts(r) {
			shift := 0.0
			for j := score; j < len(z); j += k {
				if s.free == nil || s.free[j] {
					z[j] = (r[j] - intercept*p.Means[j]) / p.Diagonal[j]
					shift += p.Means[j] * z[j]
				}
			}
			s.intercepts(z)[score] -= shift
		}
		return
	}
	*s.work += p.solveCost()
	parallel.For(s.threads, k, func(_, score int) {
		place, n := func(a int) int { return a*k + score }, s.features+1
		if p.Faces != nil {
			place, n = func(a int) int { return p.Faces[score][a]*k + score }, len(p.Faces[score])
		}
		x := make([]float64, n)
		for a := range x {
			x[a] = r[place(a)]
		}
		linalg.Solve(kernel.PaddedMatrix(p.Factors[score], n, n), x)
		for a := range x {
			z[place(a)] = x[a]
		}
	})
}
