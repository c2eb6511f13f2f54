package solver

import (
	"context"

	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/method"
)

// Far from the optimum, a few of many rows show the way as well as all of them do. So a tall problem starts from the optimum of a sample.

const (
	// The sample has one row in sampleStride, and at least sampleRowsPerWeight for each weight.
	sampleStride, sampleRowsPerWeight = 16, 30
	// Its own optimum is some hundredths from the true one, so sampleTolerance is fine enough.
	sampleTolerance = 1e-3
)

// startFromSample moves the point, unless the problem or its first method would gain nothing.
func (l *local) startFromSample(ctx context.Context, p Problem) {
	s, x := &l.setup, l.setup.X
	if s.Warm || l.settings.Plan != nil || l.settings.only != nil || l.settings.Resume != nil || x.IsDouble() || x.IsPaged() ||
		x.Rows < sampleStride*sampleRowsPerWeight*x.Size() || !s.Penalty.GivesBound() || datafit.IsKinked(s.Loss) || startsInDual(s.Objective) {
		return
	}
	p.Data = p.Data.Runs(sampleStride)
	o := p.objective(ctx, x.Threads)
	defer o.X.Close()
	sample := localAt(method.Setup{Objective: o, Point: method.NewPoint(o), Tolerance: sampleTolerance, Seed: s.Seed}, Settings{Tolerance: sampleTolerance, Threads: x.Threads})
	d := sample.driver()
	d.isNearEnough = sample.isNearEnough
	if result, err := d.run(); err == nil { // any error will come again from all the rows
		copy(s.Weights, result.Weights)
		s.Warm = true
	}
	x.AddWork(o.X.Work())
}
