package certificate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/objective"
)

// sumOfLengths returns at least Σ ‖zᵢ‖·‖xᵢ‖ over a batch of consecutive rows.
func sumOfLengths(b matrix.Batch) (sum float64) {
	k, first := len(b.Z)/len(b.Rows), int(b.Rows[0])
	if k == 1 && b.Dense() { // by Cauchy and Schwarz, which loses little where rows are alike
		if squares := floats.Dot(b.Z, b.Z); squares > objective.Tiny {
			return math.Sqrt(squares) * math.Sqrt(floats.Sum(b.Norms(first, first+len(b.Rows))))
		}
	}
	for place := range b.Rows {
		square := 0.0
		for _, z := range b.Z[place*k:][:k] {
			square += z * z
		}
		sum += math.Sqrt(square * b.Norm(first+place))
	}
	return sum
}

// For a row of under shortRow entries, evaluating the loss again would cost more than its score does.
const shortRow = 64

// scoreWithSizes sets a batch's scores, of which each row has one, and their sizes. It returns its part of the slack.
func (l *Local) scoreWithSizes(b matrix.Batch, sizes []float64) (slack float64) {
	intercept, rounding, steepest := l.w[l.x.Features], b.ScoreRounding(), l.o.Loss.Traits().MaxSlope
	for place, row := range b.Rows {
		i := int(row)
		dot, size := kernel.DotWithSize(b.Row(i), l.w, b.Row(min(i+1, b.Len()-1)))
		b.Z[place], sizes[place] = dot+intercept+b.OffsetOf(i), size
		if steepest < math.Inf(1) && b.Row(i).Len() < shortRow {
			slack += b.Share(i) * steepest * rounding * size
		} else {
			slack += b.Share(i) * l.o.Loss.WorstRise(b.Y[i], b.Z[place:][:1], nil, rounding*size)
		}
	}
	return slack
}

// longestWeights returns the greatest ‖w‖ of any one score.
func (l *Local) longestWeights() float64 {
	w := l.x.Penalised(l.w)
	if l.x.Scores == 1 {
		return math.Sqrt(floats.Dot(w, w))
	}
	squares := make([]float64, l.x.Scores)
	for weights := range slices.Chunk(w, l.x.Scores) {
		for score, weight := range weights {
			squares[score] += weight * weight
		}
	}
	return math.Sqrt(floats.Max(squares))
}

// RoughSlack goes by the rows' lengths, unless the main pass did better.
func (l *Local) RoughSlack(negligible float64) float64 {
	if l.sized {
		return l.slack
	}
	k, length, rounding := l.x.Scores, l.longestWeights(), 0.0
	for at := range l.x.Parts {
		rounding = max(rounding, l.x.Parts[at].ScoreRounding())
	}
	// The scores move by at most this, in root mean square. A loss above 0 whose curvature is at most L has ℓ′² ≤ 2Lℓ.
	move, traits := rounding*length*math.Sqrt(float64(k)*l.x.MeanNorm), l.o.Loss.Traits()
	slack := traits.MaxSlope * move
	if most := traits.MaxCurvature; 0 < most && most < math.Inf(1) {
		slack = math.Sqrt(2*most*l.loss)*move + most*move*move/2
	}
	if k == 1 && math.IsInf(traits.MaxSlope, 1) && !(slack <= negligible) {
		slack = l.slackByChords(rounding * length)
	}
	if slack <= negligible {
		return slack
	}
	return l.x.Sum(func(at int, p *matrix.Part) (sum float64) {
		scratch, reach := make([]float64, k), p.ScoreRounding()*length
		for i, y := range p.Y {
			sum += p.Share(i) * l.o.Loss.WorstRise(y, l.scores[at][i*k:][:k], scratch, reach*math.Sqrt(p.Norm(i)))
		}
		return sum
	})
}

// slackByChords takes how far a score can move for each unit of its row's length. A convex loss rises over a move m ≤ 1 by at most
// m times its rise over a move of 1, and that is under the sum of its excesses at ±1. Those are quick to add up.
func (l *Local) slackByChords(movePerLength float64) float64 {
	excess := l.x.Sum(func(at int, p *matrix.Part) (sum float64) {
		moved := slices.Clone(l.scores[at])
		floats.AddConst(1, moved)
		sum = l.o.Loss.SumValues(objective.RowsOf(p), moved)
		floats.AddConst(-2, moved)
		return sum + l.o.Loss.SumValues(objective.RowsOf(p), moved)
	}) - 2*l.o.Least
	if move := movePerLength * math.Sqrt(l.x.LargestNorm); move <= 1 {
		return move * excess
	}
	return math.Inf(1)
}

// compensatedRounding is the relative error of a term of v in a compensated sum: one
// rounding for each of two products, and one for the sum.
const compensatedRounding = 3 * matrix.Float64Rounding

// Tighten goes entry by entry.
func (l *Local) Tighten() (slack float64, v penalty.Estimate) {
	x, k := l.x, l.x.Scores
	x.AddWork(x.PassCost())
	compensated := x.IsDouble() && l.v != nil
	workers := max(1, min(x.Workers(), x.Entries/x.Size()))
	slacks, moved := make([]float64, len(x.Parts)), make([][]float64, workers)
	for worker := range moved {
		moved[worker] = x.NewWeights()
	}
	x.InWorkers(workers, func(worker, at int, p *matrix.Part) {
		a, sizes := make([]float64, k), make([]float64, k)
		scoreRounding, sumRounding := p.ScoreRounding(), x.SumRounding(p)
		if compensated {
			sumRounding = compensatedRounding
		}
		for i, y := range p.Y {
			l.balance(a, p.Y[i:], l.alpha[at][i*k:][:k])
			floats.Scale(sumRounding*p.Share(i), a)
			kernel.Magnitudes(p.Row(i), sizes, l.w, a, moved[worker])
			slacks[at] += p.Share(i) * l.o.Loss.WorstRise(y, l.scores[at][i*k:][:k], a, scoreRounding*floats.Max(sizes))
		}
	})
	x.AddUp(moved)
	if compensated {
		l.sumWithCompensation()
	}
	if l.v != nil {
		v = penalty.Estimate{V: x.Penalised(l.v), Errors: x.Penalised(moved[0])}
	}
	return floats.Sum(slacks), v
}

// sumWithCompensation computes v again, so that its error does not grow with the number
// of rows (Kahan 1965).
func (l *Local) sumWithCompensation() {
	l.x.AddWork(l.x.PassCost())
	k, v := l.x.Scores, l.v
	clear(v)
	lost, a := l.x.NewWeights(), make([]float64, k)
	for at, p := range l.x.All() {
		for i := range p.Y {
			l.balance(a, p.Y[i:], l.alpha[at][i*k:][:k])
			floats.Scale(p.Share(i), a)
			row := p.Row(i)
			for entry := range row.Len() {
				j, value := row.Entry(entry)
				for score, factor := range a {
					place := j*k + score
					term := float64(factor*value) + lost[place]
					sum := v[place] + term
					lost[place] = term - (sum - v[place])
					v[place] = sum
				}
			}
		}
	}
}
