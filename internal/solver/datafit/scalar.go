package datafit

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/loss"
)

// Of returns the view of a loss of one score.
func Of(l loss.Loss) Loss { return scalar{l} }

type scalar struct{ loss loss.Loss }

func (scalar) Scores() int                               { return 1 }
func (s scalar) Traits() loss.Traits                     { return s.loss.Traits() }
func (s scalar) Scalar() loss.Loss                       { return s.loss }
func (s scalar) Value(y float64, p, _ []float64) float64 { return s.loss.Value(y, p[0]) }
func (s scalar) Least(y float64) float64                 { return s.loss.Dual(y, 0) }
func (scalar) Margin(y float64, p []float64) float64     { return y * p[0] }
func (s scalar) Dual(y float64, a []float64) float64     { return s.loss.Dual(y, a[0]) }

// A convex function is greatest at an end of a range.
func (s scalar) WorstRise(y float64, p, _ []float64, distance float64) float64 {
	return max(s.loss.Value(y, p[0]-distance), s.loss.Value(y, p[0]+distance)) - s.loss.Value(y, p[0])
}

func (s scalar) DualAt(a []float64, y float64, p []float64) {
	slope, _ := s.loss.Derivatives(y, p[0])
	a[0] = -slope
}

func (s scalar) DualStep(change []float64, y float64, a, p []float64, q float64) {
	change[0] = s.loss.DualStep(y, a[0], p[0], q) - a[0]
}

// isUnbounded reports whether every dual value is in range.
func (s scalar) isUnbounded() bool { return s.loss == loss.Squared{} }

func (s scalar) Confine(y, alpha []float64) {
	if s.isUnbounded() && !math.IsNaN(kernel.Sum(alpha[:len(y)])) {
		return
	}
	var low, high column
	for from, rows := range (Rows{Y: y}).batches() {
		setRanges(&low, &high, s.loss, rows.Y)
		for i, a := range alpha[from:][:len(rows.Y)] {
			if !(a >= low[i]) {
				alpha[from+i] = max(low[i], -math.MaxFloat64)
			} else if a > high[i] {
				alpha[from+i] = high[i]
			}
		}
	}
}

func (s scalar) Room(rows Rows, a, curvature []float64) {
	for i, y := range rows.Y {
		low, high := s.loss.DualRange(y)
		curvature[i] = rows.Share(i)
		if distance := min(a[i]-low, high-a[i]); distance < math.Inf(1) {
			curvature[i] *= distance
		}
	}
}

func (s scalar) SumValues(all Rows, p []float64) (sum float64) {
	var t terms
	for from, rows := range all.batches() {
		t.set(s.loss, rows.Y, p[from:], needValues)
		sum += rows.Sum(t.value[:])
	}
	return sum
}

func (s scalar) SumDuals(all Rows, a []float64) (sum float64) {
	var duals column
	for from, rows := range all.batches() {
		setDuals(duals[:], s.loss, rows.Y, a[from:])
		sum += rows.Sum(duals[:])
	}
	return sum
}

func (s scalar) Differentiate(all Rows, p []float64, out Derivatives) (sum float64) {
	var t terms
	for from, rows := range all.batches() {
		t.set(s.loss, rows.Y, p[from:], needValues|needDerivatives)
		sum += rows.Sum(t.value[:])
		kernel.ScaleTo(out.Alpha[from:][:len(rows.Y)], -1, t.slope[:len(rows.Y)])
		rows.weigh(out.Slope[from:], t.slope[:])
		if out.Curvature != nil {
			rows.weigh(out.Curvature[from:], t.curvature[:])
		}
	}
	return sum
}

func (s scalar) Along(all Rows, p, u []float64, step float64) (slope, curvature float64) {
	var t terms
	var moved column
	for from, rows := range all.batches() {
		n := copy(moved[:len(rows.Y)], p[from:])
		kernel.AddScaled(moved[:n], step, u[from:])
		t.set(s.loss, rows.Y, moved[:], needDerivatives)
		for i, change := range u[from:][:n] {
			t.slope[i] *= change
			t.curvature[i] *= change * change
		}
		slope += rows.Sum(t.slope[:])
		curvature += rows.Sum(t.curvature[:])
	}
	return slope, curvature
}

// The imbalance has two sums for the positive dual values, and then two for the negative.
const (
	mass = iota // Σ cᵢ|aᵢ|
	room        // Σ cᵢ·(the room of aᵢ)
	sumsPerSign
)

func (s scalar) Imbalance(all Rows, alpha []float64) []float64 {
	if s.isUnbounded() {
		shares := float64(len(all.Y))
		if all.Weights != nil {
			shares = kernel.Sum(all.Weights)
		}
		return []float64{all.Sum(alpha), shares * all.PerWeight}
	}
	sums := make([]float64, 2*sumsPerSign)
	var rooms column
	var bySign [2 * sumsPerSign]column
	for from, rows := range all.batches() {
		a := alpha[from:][:len(rows.Y)]
		s.setRooms(&rooms, rows.Y, a)
		for i, value := range a {
			isNegative := uint64(int64(math.Float64bits(value)) >> 63) // a mask, since a branch on the sign could not be predicted
			for k, term := range [sumsPerSign]uint64{math.Float64bits(math.Abs(value)), math.Float64bits(rooms[i])} {
				bySign[k][i], bySign[sumsPerSign+k][i] = math.Float64frombits(term&^isNegative), math.Float64frombits(term&isNegative)
			}
		}
		for k := range sums {
			sums[k] += rows.Sum(bySign[k][:])
		}
	}
	return sums
}

// setRooms sets each dual value's distance from both 0 and the end of its range.
func (s scalar) setRooms(rooms *column, y, alpha []float64) {
	var low, high column
	setRanges(&low, &high, s.loss, y)
	// Numbers that are not negative are in the order of their bits, and the others are below them. Those are quicker to compare.
	bits := func(x float64) int64 { return int64(math.Float64bits(x)) }
	for i, a := range alpha {
		rooms[i] = math.Float64frombits(uint64(max(0, min(bits(a)&math.MaxInt64, bits(a-low[i]), bits(high[i]-a)))))
	}
}

// Balancer moves the values of the heavier sign towards 0. Values inside their range
// go first, since the dual is nearly flat in them.
// Unbounded values all move alike, by their mean.
func (s scalar) Balancer(imbalance []float64) Balancer {
	if s.isUnbounded() {
		return func(out, _, alpha []float64) { floats.AddConst(-imbalance[0]/imbalance[1], out[:copy(out, alpha)]) }
	}
	heavier, lighter, sign := imbalance[:sumsPerSign], imbalance[sumsPerSign:], 1.0
	if heavier[mass] < lighter[mass] {
		heavier, lighter, sign = lighter, heavier, -1
	}
	excess := heavier[mass] - lighter[mass]
	if excess == 0 {
		return Unchanged
	}
	// Each value gives up a fraction of its room, and then a fraction of the rest.
	ofRoom, ofRest := excess/heavier[room], 0.0
	if excess > heavier[room] {
		ofRoom = 1
		ofRest = min(1, (excess-heavier[room])/(heavier[mass]-heavier[room]))
	}
	moves, keeps := [2]float64{}, [2]float64{1, 1} // by sign
	moves[signBit(sign)], keeps[signBit(sign)] = sign*ofRoom, 1-ofRest
	return func(out, y, alpha []float64) {
		var rooms column
		for from, rows := range (Rows{Y: y[:len(alpha)]}).batches() {
			own := alpha[from:][:len(rows.Y)]
			s.setRooms(&rooms, rows.Y, own)
			for i, a := range own {
				out[from+i] = (a - moves[signBit(a)]*rooms[i]) * keeps[signBit(a)]
			}
		}
	}
}
