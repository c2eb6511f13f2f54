package proximal

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/columns"
	"github.com/descent/descent/internal/matrix/hessian"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/persist"
)

// This file minimises the model roughly, by coordinate descent on the data's columns, as
// newGLMNET does (Yuan, Ho and Lin 2012). Nothing finds the signs sooner, but on correlated
// features it is far too slow to finish. So it serves where a rough solution is all that is asked.

const (
	// Sweeps end when one gives under sweepShare of their total decrease, or after mostSweeps.
	sweepShare, mostSweeps = 0.02, 30
	// If building and factoring the whole Hessian costs under cheapHessianPasses, that is quicker still.
	cheapHessianPasses = 20
)

func suitsColumns(s method.Setup) bool {
	x := s.X
	isCheap := x.CanHoldHessians() && hessian.FactoredCost(x, hessian.SampleSize(x, x.Rows, 1)) <= cheapHessianPasses*x.PassCost()
	return s.Rough && x.Scores == 1 && !isCheap && columns.CanTranspose(x)
}

// A rowModel is the model as numbers for each row, for minimisers that work by columns.
type rowModel struct {
	m *proximal
	x *matrix.Matrix
	// These have the model's curvature in each row's score, and its slope.
	curvature, slope []float64
	firstRows        []int
	// sums and squares are Σ hᵢxᵢⱼ and Σ hᵢxᵢⱼ², for each feature and the intercept.
	sums, squares []float64
}

func newRowModel(m *proximal) rowModel {
	return rowModel{m: m, x: m.x, firstRows: columns.FirstRows(m.x), curvature: kernel.Make[float64](m.x.Rows), slope: kernel.Make[float64](m.x.Rows)}
}

// coordinates leave the intercept's shift out of the rows' slopes.
type coordinates struct {
	rowModel
	columns *columns.Columns
	order   []int
	random  rand.PCG
}

func newCoordinates(m *proximal) *coordinates {
	c := &coordinates{rowModel: newRowModel(m), columns: columns.Transpose(m.x), random: *rand.NewPCG(m.setup.Seed, 3)}
	for j := range m.x.Features {
		c.order = append(c.order, j)
	}
	return c
}

// measure brings the rows' numbers up to the weights.
func (c *rowModel) measure() {
	m := c.m
	c.x.Each(func(at int, p *matrix.Part) {
		for i := range p.Len() {
			c.curvature[c.firstRows[at]+i] = m.dampedCurvature(at, i, 0)
			c.slope[c.firstRows[at]+i] = -p.Share(i) * m.alpha[at][i]
		}
	})
	if m.state.Drift <= exactDrift {
		return
	}
	h := func(at, i, _ int) float64 { return c.curvature[c.firstRows[at]+i] }
	c.squares, c.sums = c.x.ColumnSums(nil, true, h), make([]float64, c.x.Size())
	if m.setup.Intercept && c.x.IsBinary() {
		c.sums = c.squares
	} else if m.setup.Intercept {
		c.sums = c.x.ColumnSums(nil, false, h)
	}
	m.state.Drift = 0
}

func (c *rowModel) learn(_, _ []float64) {}

// persist has nothing to pass. Fields measure the rows afresh, and a rough solution is part of one epoch of a working set.
func (c *rowModel) persist(*persist.Codec) {}

// minimise has the intercept follow each weight, so that it is always at its own minimum. That takes the
// columns about their means. The order is random, which is far quicker on features that all
// correlate (Lee and Wright 2019).
func (c *coordinates) minimise() (violation float64) {
	c.measure()
	g, w := &c.m.setup.Penalty, c.m.setup.Weights
	total := c.squares[c.x.Features]
	h, uniform := c.curvature, 1.0
	if floats.Min(h) == floats.Max(h) {
		h, uniform = nil, h[0]
	}
	shift := -c.m.gradient[c.x.Features] / total // the intercept's change
	decrease := 0.0
	for sweeps := 0; sweeps < mostSweeps && c.x.Err() == nil; sweeps++ {
		sample.Shuffle(&c.random, c.order)
		before := decrease
		for _, j := range c.order {
			kink, ridge, mean := g.Kink(j), g.Ridge(j), c.sums[j]/total
			slope := c.columns.Dot(j, c.slope) + shift*c.sums[j] + ridge*w[j]
			curvature := max(c.squares[j]-mean*c.sums[j], jitter*c.squares[j]) + ridge + objective.Tiny
			change := kink.SoftThreshold(curvature*w[j]-slope)/curvature - w[j]
			if change == 0 {
				continue
			}
			c.columns.AddWeighted(j, uniform*change, h, c.slope)
			shift -= mean * change
			w[j] += change
			decrease += curvature * change * change / 2
		}
		if decrease-before <= sweepShare*decrease {
			break
		}
	}
	w[c.x.Features] += shift
	return math.Inf(1)
}
