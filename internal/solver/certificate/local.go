package certificate

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/objective"
)

// Local is the Rows of a matrix on this machine.
type Local struct {
	o             *objective.Objective
	x             *matrix.Matrix
	w             []float64
	alpha, scores matrix.PerRow
	balance       datafit.Balancer
	free          *freeColumns // nil unless the penalty leaves some weights free

	v []float64 // with the intercepts
	// slack is from the sizes Σⱼ|wⱼxᵢⱼ|, if the main pass measured those.
	slack float64
	sized bool
	loss  float64
}

// NewLocal returns the rows of an objective. Each certificate leaves its weights' scores in scores.
func NewLocal(o *objective.Objective, scores matrix.PerRow) *Local {
	l := &Local{o: o, x: o.X, scores: scores}
	if o.Penalty.Free() != nil {
		l.free = newFreeColumns(o)
	}
	return l
}

// Certify is the package's Certify, at a point. It first confines alpha to the dual's domain.
func (l *Local) Certify(w []float64, alpha matrix.PerRow, goalNear func(objective float64) float64) Certificate {
	l.x.Each(func(at int, p *matrix.Part) { l.o.Loss.Confine(p.Y, alpha[at]) })
	isFeasible := true
	if l.free != nil {
		alpha, isFeasible = l.free.balance(w, alpha)
	}
	l.MoveTo(w, alpha, Imbalance(l.o, alpha))
	c := Certify(l, l.o.Penalty, l.x.Penalised(w), goalNear)
	if !isFeasible { // which a = 0 always is
		c.Bound, c.StoredGap = l.o.Least, c.Objective-l.o.Least
	}
	return c
}

// Imbalance returns what balancing a dual point depends on, or nil if it needs none.
func Imbalance(o *objective.Objective, alpha matrix.PerRow) []float64 {
	if !o.Intercept || !o.Penalty.GivesBound() {
		return nil
	}
	parts := make([][]float64, len(o.X.Parts))
	o.X.Each(func(at int, p *matrix.Part) { parts[at] = o.Loss.Imbalance(objective.RowsOf(p), alpha[at]) })
	if o.X.Err() != nil {
		return nil
	}
	for _, part := range parts[1:] {
		floats.Add(parts[0], part)
	}
	return parts[0]
}

// MoveTo sets the point that the sums are at, given the imbalance of all the rows.
func (l *Local) MoveTo(w []float64, alpha matrix.PerRow, imbalance []float64) {
	l.w, l.alpha = w, alpha
	l.balance = datafit.Unchanged
	if imbalance != nil {
		l.balance = l.o.Loss.Balancer(imbalance)
	}
}

// Sum computes the scores and v in one pass.
func (l *Local) Sum() Sums {
	type partSums struct{ loss, slack, radius, along float64 }
	parts := make([]partSums, len(l.x.Parts))
	pass := matrix.Pass{In: l.w}
	isPenalised := l.o.Penalty.GivesBound()
	// The lengths of sparse rows are a poor guide to their rounding, so their sizes spare a ridge penalty a second pass.
	l.sized = l.x.Scores == 1 && l.x.IsRounded() && !l.x.IsDense() && l.o.Penalty.L1 == 0
	if l.sized {
		pass.In = nil
	}
	pass.Visit = func(b matrix.Batch) {
		sums := &parts[b.At]
		var sizes [kernel.BatchRows]float64
		if l.sized {
			sums.slack += l.scoreWithSizes(b, sizes[:])
		} else {
			b.AddOffsets()
		}
		copy(b.Of(l.scores), b.Z)
		sums.loss += l.o.Loss.SumValues(objective.RowsIn(b), b.Z)
		if isPenalised {
			l.setCoefficients(b)
			rounding := l.x.SumRounding(b.Part)
			sums.radius += rounding * sumOfLengths(b)
			for place := 0; l.sized && place < len(b.Z); place++ {
				sums.along += rounding * math.Abs(b.Z[place]) * sizes[place]
			}
		}
	}
	if isPenalised {
		l.v = l.x.SweepAndCombine(pass, l.setCoefficients)
	} else {
		l.x.Sweep(pass)
	}

	var sums Sums
	l.slack = 0
	for _, part := range parts {
		sums.Loss += part.loss
		sums.V.Radius += part.radius
		sums.V.Along += part.along
		l.slack += part.slack
	}
	if isPenalised {
		sums.V.V = l.x.Penalised(l.v)
	}
	l.loss = sums.Loss
	if l.sized {
		sums.V.W = l.x.Penalised(l.w)
	}
	return sums
}

// setCoefficients sets a batch's numbers to cᵢaᵢ, balanced.
func (l *Local) setCoefficients(b matrix.Batch) {
	l.balance(b.Z, b.Targets(), b.Of(l.alpha))
	b.Weigh(1)
}

// Coefficients returns cᵢaᵢ for every row in turn, at the last certificate's dual point.
func (l *Local) Coefficients() (all []float64) {
	for at, p := range l.x.All() {
		own := make([]float64, len(l.alpha[at]))
		l.balance(own, p.Y, l.alpha[at])
		for place, a := range own {
			all = append(all, p.Share(place/l.x.Scores)*a)
		}
	}
	return all
}

// Dual returns Σ cᵢ·Dual(yᵢ, shrink·aᵢ). A row with an offset o has ℓ(y, p + o), whose Dual is less by a·o.
func (l *Local) Dual(shrink float64) float64 {
	k := l.x.Scores
	return l.x.Sum(func(at int, p *matrix.Part) (sum float64) {
		scratch := make([]float64, min(kernel.BatchRows, p.Len())*k)
		for from := 0; from < p.Len(); from += kernel.BatchRows {
			rows := objective.RowsOf(p).Slice(from, min(from+kernel.BatchRows, p.Len()))
			a := scratch[:len(rows.Y)*k]
			l.balance(a, rows.Y, l.alpha[at][from*k:][:len(a)])
			floats.Scale(shrink, a)
			sum += l.o.Loss.SumDuals(rows, a)
			for i := 0; p.Offset != nil && i < len(a); i++ {
				sum -= rows.Share(i) * a[i] * p.Offset[from+i]
			}
		}
		return sum
	})
}
