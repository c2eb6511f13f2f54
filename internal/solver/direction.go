package solver

import (
	"gonum.org/v1/gonum/floats"
)

type cgScratch struct {
	residual, preconditioned, search, product []float64
	ridge                                     []float64 // what the penalty and the damping add to H's diagonal
}

func (t *task) newCGScratch() *cgScratch {
	return &cgScratch{t.newWeights(), t.newWeights(), t.newWeights(), t.newWeights(), t.newWeights()}
}

// findDirection solves H·direction = −gradient, to the accuracy of Forcing.
//
// A preconditioner serves until the iterations that it has needed have cost as
// much as a new one, which keeps the total within twice the best schedule's.
func (m *newton) findDirection() {
	const (
		fewIterations  = 8
		manyIterations = 50 // with a fresh factor, this many mean a poor sample
		mostIterations = 500
	)
	m.setRidge()
	p, product := &m.Newton.Preconditioner, m.productCost()
	build := m.buildCost()
	if p.Factor == nil {
		affordable := 0
		if m.canFactor() {
			affordable = int((build - p.Spent) / product)
		} else {
			affordable = mostIterations
		}
		if affordable > fewIterations {
			m.buildDiagonal()
			used, solved := m.conjugateGradients(min(affordable, mostIterations))
			if p.Spent += float64(used) * product; solved || affordable >= mostIterations {
				return
			}
		}
	} else if affordable := int((build - p.Spent) / product); affordable > fewIterations/2 {
		used, solved := m.conjugateGradients(affordable)
		if p.Spent += float64(max(0, used-p.FreshIterations)) * product; solved {
			return
		}
	}
	m.buildFactor()
	var solved bool
	if p.FreshIterations, solved = m.conjugateGradients(manyIterations); !solved {
		p.Growth++
	}
}

func (m *newton) setRidge() {
	ridge := m.cg.ridge
	for j := range ridge {
		ridge[j] = m.L2
	}
	clear(m.intercepts(ridge))
	if damping := m.Newton.Damping; damping > 0 {
		floats.AddScaled(ridge, damping, m.columnMoments())
	}
}

// conjugateGradients improves on a direction of 0 for at most limit iterations.
func (m *newton) conjugateGradients(limit int) (used int, solved bool) {
	x, r, z, d, hd := m.direction, m.cg.residual, m.cg.preconditioned, m.cg.search, m.cg.product
	clear(x)
	floats.ScaleTo(r, -1, m.Newton.Gradient)
	m.precondition(d, r)
	size := floats.Dot(r, d)
	enough := m.Newton.Forcing * m.Newton.Forcing * size
	for ; size > enough; used++ {
		if used == limit || m.ctx.Err() != nil {
			return used, false
		}
		m.multiply(hd, d)
		curvature := floats.Dot(d, hd)
		// Where H is flat, the line search must find how far to go.
		if !(curvature > 1e-12*size) {
			if used == 0 {
				copy(x, d)
			}
			break
		}
		floats.AddScaled(x, size/curvature, d)
		floats.AddScaled(r, -size/curvature, hd)
		m.precondition(z, r)
		next := floats.Dot(r, z)
		floats.AddScaledTo(d, z, next/size, d)
		size = next
	}
	return used, true
}

// multiply sets out to H·v.
func (m *newton) multiply(out, v []float64) {
	m.sweep(sweep{only: m.curved, in: v, out: out, visit: func(at int, _ *part, rows []int32, z []float64) {
		curvature := m.Newton.Curvature[at]
		for k, i := range rows {
			z[k] *= curvature[i]
		}
	}})
	for j, ridge := range m.cg.ridge {
		out[j] += ridge * v[j]
	}
	m.fixIntercepts(out)
}

// productCost returns the work of one iteration of conjugate gradients.
func (m *newton) productCost() float64 {
	cost := 4 * float64(m.size())
	if m.Newton.Preconditioner.Factor != nil {
		cost += float64(m.size() * m.features / 2)
	}
	for at := range m.parts {
		cost += m.parts[at].costOf(len(m.curved[at]))
	}
	return cost
}
