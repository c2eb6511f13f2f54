package solver

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/columns"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/datafit"
)

// On wide, dense rows nearly all of a path's work would be the passes of its certificates. So some penalties at a time are
// solved on a copy of the likeliest features. Their certificates hold for all the features if no other has |vⱼ| > λ₁, and one
// matrix product checks that for them all.

const (
	// screenedAtOnce penalties share a copy, and its Hessian.
	screenedAtOnce = 8
	// A copy has the features whose KKT ratio is above likelyRatio, but no more zeros than fewestZeros plus a share of the nonzeros.
	likelyRatio, fewestZeros, zerosPerNonzero = 0.6, 150, 0.7
)

// SuitsScreening reports whether Screen is quicker than a Path.
func SuitsScreening(p Problem) bool {
	d, rows := p.Data.Schema().Len(), p.Data.Rows()
	return p.Loss.Scores() == 1 && !datafit.IsKinked(p.Loss) && p.Penalty.L1 > 0 && d > 4*max(rows, 500) && 3*p.Data.Entries() > rows*d && !p.Data.Home().OnDisk()
}

// Screen returns a result for each of some falling penalties, from the settings' Start. Any that it cannot prove is not Converged.
func Screen(ctx context.Context, p Problem, penalties []penalty.Penalty, s Settings) (results []Result, err error) {
	x := matrix.New(ctx, p.Source, screenedAtOnce, s.Threads)
	defer x.Close()
	w, ratios := s.Start.Weights, make([]float64, x.Features)
	var features []uint32
	for before := 0; len(results) < len(penalties) && x.Err() == nil; before = len(results) {
		next := penalties[len(results):min(len(results)+screenedAtOnce, len(penalties))]
		features = likeliest(w, ratios, next[0], features)
		tried, duals, err := solveNarrow(ctx, p, features, next, w, s)
		if err != nil {
			return nil, err
		}
		clear(ratios)
		v, radii, isSound := combine(x, duals), roundingOf(x, duals), true
		for k, r := range tried {
			for j := range x.Features {
				size := math.Abs(v[j*screenedAtOnce+k]) + radii[k]
				ratio := next[k].Kink(j).KKTRatio(math.Copysign(size, v[j*screenedAtOnce+k]))
				if ratios[j] = max(ratios[j], ratio); !(ratio <= 1) {
					_, isIn := slices.BinarySearch(features, uint32(j))
					isSound = isSound && isIn
				}
			}
			if isSound {
				results, w = append(results, r), r.Weights
			}
		}
		if len(results) > before { // otherwise the copy only grows, so that it must succeed in the end
			features = nil
		}
	}
	return results, x.Err()
}

// likeliest returns, in order, some features to keep, those whose weights are free or not 0, and the zeros with the highest ratios.
func likeliest(w, ratios []float64, g penalty.Penalty, kept []uint32) []uint32 {
	var features, zeros []uint32
	for j, ratio := range ratios {
		if _, isKept := slices.BinarySearch(kept, uint32(j)); w[j] != 0 || g.Factor(j) == 0 {
			features = append(features, uint32(j))
		} else if !(ratio <= likelyRatio) && !isKept {
			zeros = append(zeros, uint32(j))
		}
	}
	slices.SortStableFunc(zeros, func(a, b uint32) int { return cmp.Compare(ratios[b], ratios[a]) })
	room := max(fewestZeros, fewestZeros+len(features)+int(zerosPerNonzero*float64(len(features)))-max(len(kept), len(features)))
	features = slices.Concat(features, zeros[:min(len(zeros), room)], kept)
	slices.Sort(features)
	return slices.Compact(features)
}

// solveNarrow returns the results on some features, with all the weights, and the coefficients cᵢaᵢ of each one's bound.
func solveNarrow(ctx context.Context, p Problem, features []uint32, penalties []penalty.Penalty, w []float64, s Settings) (results []Result, duals [][]float64, err error) {
	p.Source = p.WithCopy(p.Data.Columns(features, false, p.Spare(), s.Threads))
	defer p.Data.Free()
	places, path := make([]int, len(features)), Path{KeepsRows: true, Proves: true}
	s.Start = &Start{}
	for k, j := range features {
		places[k], s.Start.Weights = int(j), append(s.Start.Weights, w[j])
	}
	s.Start.Weights = append(s.Start.Weights, w[len(w)-1])
	for _, g := range penalties {
		p.Penalty = g.Subset(places)
		r, err := path.Fit(ctx, p, s)
		if s.Start = nil; err != nil {
			return nil, nil, err
		}
		all, dual := make([]float64, len(w)), make([]float64, p.Data.Rows())
		for k, j := range append(places, len(w)-1) {
			all[j] = r.Weights[k]
		}
		if r.Weights, r.Alpha, r.Bound = all, nil, min(r.Bound, r.Least); path.certificate != nil {
			r.Bound, dual = min(r.Objective, path.certificate.Bound), path.rows.Coefficients()
		}
		r.Converged = r.RelativeGap() <= s.Tolerance
		results, duals = append(results, r), append(duals, dual)
	}
	return results, duals, nil
}

// combine returns Σ cᵢaᵢxᵢ for each dual point, laid out as weights are.
func combine(x *matrix.Matrix, duals [][]float64) []float64 {
	v, firstRows := x.NewWeights(), columns.FirstRows(x)
	x.Sweep(matrix.Pass{Out: v, Visit: func(b matrix.Batch) {
		clear(b.Z)
		for place, i := range b.Rows {
			for k, dual := range duals {
				b.Z[place*x.Scores+k] = dual[firstRows[b.At]+int(i)]
			}
		}
	}})
	return v
}

// roundingOf bounds the error of each of those sums.
func roundingOf(x *matrix.Matrix, duals [][]float64) (radii []float64) {
	rounding := 0.0
	for at := range x.Parts {
		rounding = max(rounding, x.SumRounding(&x.Parts[at]))
	}
	for _, dual := range duals {
		radii = append(radii, rounding*floats.Norm(dual, 1)*math.Sqrt(x.LargestNorm))
	}
	return radii
}
