package naive

import "math"

// A Machine is the dual of a support vector machine: the most of Σ yᵢβᵢ − Tube·|βᵢ| − ½βᵀKβ, for Low ≤ β ≤ High and Σβ = 0.
type Machine struct {
	K            [][]float64
	Y, Low, High []float64
	Tube         float64
}

// Values returns the primal at β and an intercept, and the dual at β.
func (m Machine) Values(beta []float64, intercept float64) (primal, dual float64) {
	for i, row := range m.K {
		sum := 0.0
		for k, value := range row {
			sum += value * beta[k]
		}
		r := m.Y[i] - sum - intercept
		primal += beta[i]*sum/2 + m.High[i]*max(0, r-m.Tube) - m.Low[i]*max(0, -r-m.Tube)
		dual += m.Y[i]*beta[i] - m.Tube*math.Abs(beta[i]) - beta[i]*sum/2
	}
	return primal, dual
}

// Bracket returns two numbers with the optimum between them. It moves the pair that most violates the conditions for an optimum, again and again.
func (m Machine) Bracket() (low, high float64) {
	beta, residual, intercept := make([]float64, len(m.Y)), append([]float64(nil), m.Y...), 0.0
	slope := func(i int, direction float64) float64 {
		return direction*residual[i] - math.Copysign(m.Tube, direction*beta[i]+0)
	}
	room := func(i int, direction float64) float64 {
		if direction*beta[i] < 0 {
			return math.Abs(beta[i])
		}
		return max(direction*(m.High[i]-beta[i]), direction*(m.Low[i]-beta[i]))
	}
	steepest := func(direction float64) int {
		best := -1
		for i := range beta {
			if room(i, direction) > 1e-14*(m.High[i]-m.Low[i]) && (best < 0 || slope(i, direction) > slope(best, direction)) {
				best = i
			}
		}
		return best
	}
	for range 200_000 {
		i, j := steepest(1), steepest(-1)
		gain := slope(i, 1) + slope(j, -1)
		if intercept = (slope(i, 1) - slope(j, -1)) / 2; gain < 1e-9 {
			break
		}
		step := min(gain/max(m.K[i][i]+m.K[j][j]-2*m.K[i][j], 1e-12), room(i, 1), room(j, -1))
		beta[i], beta[j] = beta[i]+step, beta[j]-step
		for k := range residual {
			residual[k] -= step * (m.K[i][k] - m.K[j][k])
		}
	}
	high, low = m.Values(beta, intercept)
	return low, high
}
