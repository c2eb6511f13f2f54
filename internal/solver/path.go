package solver

import (
	"context"
	"math"
	"slices"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/basis"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/loss"
)

// A Path is a series of fits that differ only in their penalties, each from where the last ended.
// For judging on held-out rows they end on an estimate of their excess, with no proof.
// The zero value is ready for the first.
type Path struct {
	// KeepsRows says that there is memory to keep the prepared rows, and the methods' memo, between fits.
	KeepsRows bool
	// Proves ends each fit on a certificate, with a whole result.
	Proves bool

	// These are in the centred problem's terms. The point is nil before the first fit.
	point   *method.Point
	keeper  matrix.Keeper // of the point's numbers for each row
	double  bool
	penalty penalty.Penalty
	trend   dualTrend
	// earlier has the weights of the fit before the last, and earlierL1 its λ₁.
	earlier   []float64
	earlierL1 float64

	// These are set while the rows are kept.
	centring    basis.Centring
	prepared    *objective.Objective
	memo        *method.Memo
	certificate *certificate.Certificate // if the last fit ended on one
	rows        *certificate.Local       // that it was of
}

// Fit solves a problem, which must have a penalty. Without a proof, the result has only its weights, which last
// until the next fit, and their precision.
func (path *Path) Fit(ctx context.Context, p Problem, s Settings) (Result, error) {
	l := path.site(ctx, p, s)
	d := l.driver()
	if !path.Proves {
		d.isNearEnough = l.isNearEnough
	}
	d.checksStart = path.Proves && s.Start != nil
	d.latest = path.carryCertificate(l.setup)
	result, err := d.run()
	if err != nil {
		return Result{}, err
	}
	x, centring := l.setup.X, path.centring
	copy(l.setup.Weights, result.Weights)
	path.point = l.setup.Point
	path.keeper = x.Keeper()
	path.penalty = p.Penalty
	path.certificate, path.rows = d.latest, l.rows
	result.Weights = centring.Leave(path.point.Weights)
	if path.Proves {
		result.Weights = slices.Clone(result.Weights)
		if result.Alpha = path.point.Alpha; centring.Rounds(path.point.Weights) {
			p.Source = centring.Source
			result.recheck(p.objective(ctx, s.Threads), centring, s.Tolerance)
		}
	}
	if path.prepared == nil || x.IsDouble() != path.double {
		path.shed()
	}
	path.double = x.IsDouble()
	result.Double = path.double || centring.NeedsDouble
	return result, context.Cause(ctx)
}

// shed frees all but the last solution.
func (path *Path) shed() {
	path.centring = basis.Centring{}
	path.prepared = nil
	path.memo = nil
	path.certificate, path.rows = nil, nil
	path.point.Scores = nil
}

// site returns the problem's rows at the last fit's point.
func (path *Path) site(ctx context.Context, p Problem, s Settings) *local {
	isWarm := path.point != nil
	o := path.prepared
	if o == nil {
		o = path.prepare(ctx, p, s)
	}
	if path.prepared != nil {
		o = new(*o)
		o.X = o.X.Borrow(ctx)
		o.Penalty = p.Penalty
	}
	if isWarm && p.Penalty.IsSmooth() && p.Penalty.L2 < path.penalty.L2 {
		path.trend.extrapolate(o.X, path.point.Alpha, p.Penalty.L2/path.penalty.L2)
	}
	setup := method.Setup{Objective: o, Point: path.point, Tolerance: gapFor(p, s.Tolerance), Seed: s.Seed, Warm: isWarm, Memo: path.memo}
	setup.Rough, s.rough = p.Penalty.IsSmooth(), true
	if !path.Proves {
		return localAt(setup, s)
	}
	if setup.Rough, s.rough, setup.Tolerance = false, false, s.Tolerance; isSmall(o) {
		setup.Tolerance = min(s.Tolerance, fullPrecision)
	}
	l := localAt(setup, s)
	if isWarm {
		path.extrapolate(o)
	} else if s.Start != nil {
		l.setup.Warm = true
		copy(setup.Weights, path.centring.Enter(s.Start.Weights))
		o.X.Score(setup.Scores, setup.Weights)
		o.SetAlpha(setup.Alpha, setup.Scores)
	}
	return l
}

// extrapolate moves the weights on along the line through the last two fits', as far as 0. Until a weight enters or
// leaves, the lasso's are linear in λ₁.
func (path *Path) extrapolate(o *objective.Objective) {
	w, last := path.point.Weights, slices.Clone(path.point.Weights)
	if step := (o.Penalty.L1 - path.penalty.L1) / (path.penalty.L1 - path.earlierL1); path.earlier != nil && step > 0 && !datafit.IsKinked(o.Loss) {
		for j, before := range path.earlier {
			if w[j] += step * (w[j] - before); w[j]*last[j] <= 0 && j < o.X.Features*o.X.Scores {
				w[j] = 0
			}
		}
	}
	path.earlier, path.earlierL1 = last, path.penalty.L1
}

// carryCertificate returns what the last fit's certificate says of its point under a lower
// kink, or nil. Shrinking the dual point by as much as the kink keeps it feasible, and since the
// dual is concave, keeps at least that share of its height above that of 0.
func (path *Path) carryCertificate(s method.Setup) *certificate.Certificate {
	if path.certificate == nil || s.Penalty.IsSmooth() || s.Penalty.L2 != path.penalty.L2 && !path.Proves {
		return nil
	}
	ratio := s.Penalty.L1 / path.penalty.L1
	if !(ratio < 1) {
		return nil
	}
	c := *path.certificate
	c.Objective += s.PenaltyAt(s.Weights) - path.penalty.Value(s.X.Penalised(s.Weights))
	c.Bound = s.Least + ratio*(c.Bound-s.Least)
	c.StoredGap = c.Objective - c.Bound
	return &c
}

// gapFor returns the relative gap at which a problem's excess is likely to be within a tolerance.
// Under a kink in the penalty alone, the gap is of first order in the gradient's error, and the
// excess of second order.
func gapFor(p Problem, tolerance float64) float64 {
	const gapPerRoot = 0.3 // which keeps held-out losses within about the tolerance
	if p.Penalty.L1 == 0 || datafit.IsKinked(p.Loss) {
		return tolerance
	}
	return max(tolerance, gapPerRoot*math.Sqrt(tolerance))
}

// prepare makes the rows ready, and moves the point to them.
func (path *Path) prepare(ctx context.Context, p Problem, s Settings) *objective.Objective {
	path.centring = basis.Centre(p.Source, p.Loss, p.Intercept, s.Threads)
	p.Source = path.centring.Source
	o := p.objective(ctx, s.Threads)
	if path.double || isSmall(o) {
		path.double = true
		o.X.UseDouble()
	}
	last := path.point
	path.point = method.NewPoint(o)
	if last != nil {
		copy(path.point.Weights, last.Weights)
		o.X.Each(func(at int, _ *matrix.Part) { copy(path.point.Alpha[at], last.Alpha[at]) })
	}
	if path.KeepsRows && !o.X.IsPaged() {
		path.prepared, path.memo = o, new(method.Memo)
	}
	return o
}

// isNearEnough reports whether a method's forecast puts the point within the tolerance. A method
// that descends converges faster than its gap does, so its last decrease serves as well.
func (l *local) isNearEnough(f method.Forecast) bool {
	if !(f.Gap > 0 || f.Decrease > 0) { // it has no opinion
		return false
	}
	s := l.setup
	scale := s.Scale(min(s.Baseline, l.sampledValue()))
	// Under a kink, a forecast rests on a quadratic model. That misleads where the loss is made of
	// pieces, as it may be unless it has a link. Certificates are then cheap, with no logarithms.
	isGapKnown := f.Gap > 0 && (s.Penalty.IsSmooth() || s.Loss.Traits().Link != loss.Identity)
	isGapSmall := isGapKnown && f.Gap <= s.Tolerance*scale
	isDecreaseSmall := 0 < f.Decrease && f.Decrease <= l.settings.Tolerance*scale
	return isGapSmall || isDecreaseSmall
}

// sampledValue estimates the objective from evenly spaced rows, well enough to scale a tolerance.
func (l *local) sampledValue() float64 {
	const draws = 256
	s := l.setup
	stride := 1 + s.X.Rows/draws
	scores := make([]float64, s.X.Scores)
	var excess, shares float64
	i := 0
	for _, p := range s.X.All() {
		for ; i < p.Len(); i += stride {
			s.X.ScoreRow(scores, p.Row(i), s.Weights)
			scores[0] += p.OffsetOf(i)
			excess += p.Share(i) * (s.Loss.Value(p.Y[i], scores, scores) - s.Loss.Least(p.Y[i]))
			shares += p.Share(i)
		}
		i -= p.Len()
	}
	return s.Least + excess/shares + s.PenaltyAt(s.Weights)
}
