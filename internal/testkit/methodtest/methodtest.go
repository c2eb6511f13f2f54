// Package methodtest checks a method against the contract of package method, without the driver.
package methodtest

import (
	"bufio"
	"bytes"
	"slices"
	"testing"

	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/persist"
	"github.com/descent/descent/internal/testkit/naive"
)

const (
	tolerance  = 1e-5
	mostEpochs = 5000
)

// A run is a method at work on a problem.
type run struct {
	method.Method
	setup method.Setup
}

func begin(t *testing.T, p naive.Problem, start method.Starter) run {
	t.Helper()
	o := p.InOrder(t.Context())
	setup := method.Setup{Objective: o, Point: method.NewPoint(o), Tolerance: tolerance, Seed: 1}
	m, err := start(setup)
	if err != nil {
		t.Fatal(err)
	}
	return run{m, setup}
}

// advance makes one epoch, and reports whether a certificate then proves the tolerance.
func (r run) advance(t *testing.T) (proven bool) {
	t.Helper()
	s := r.setup
	forecast, err := r.Epoch()
	if err != nil {
		t.Fatal(err)
	}
	if !forecast.Check && !forecast.Ended {
		return false
	}
	c := certificate.NewLocal(s.Objective, s.Scores).Certify(s.Weights, s.Alpha, s.Goal)
	if c.Gap() <= s.Goal(c.Bound) {
		return true
	}
	if forecast.Ended || !r.Continue(c) {
		t.Fatalf("%s gave up with a gap of %g", r.Name(), c.Gap())
	}
	return false
}

func (r run) finish(t *testing.T) {
	t.Helper()
	for range mostEpochs {
		if r.advance(t) {
			return
		}
	}
	t.Fatalf("%s proved nothing in %d epochs", r.Name(), mostEpochs)
}

// persist passes the method's state, and the part that the driver keeps.
func (r run) persist(t *testing.T, c *persist.Codec) {
	t.Helper()
	r.Persist(c)
	persist.Array(c, &r.setup.Weights)
	persist.Rows(c, r.setup.X, r.setup.Alpha)
	work := r.setup.X.Work()
	persist.Value(c, &work)
	r.setup.X.SetWork(work)
	if err := c.Err(); err != nil {
		t.Fatal(err)
	}
}

// Check tests that a method reaches and proves the optimum of a problem with a handful of
// weights, and that a copy which is restored after one epoch ends with the same weights.
func Check(t *testing.T, p naive.Problem, start method.Starter) {
	t.Helper()
	first := begin(t, p, start)
	if !first.advance(t) {
		var saved bytes.Buffer
		first.persist(t, persist.Saver(&saved))
		first.finish(t)
		resumed := begin(t, p, start)
		resumed.persist(t, persist.Restorer(bufio.NewReader(&saved)))
		resumed.finish(t)
		if !slices.Equal(resumed.setup.Weights, first.setup.Weights) {
			t.Errorf("resumed, it ends at %v and not %v", resumed.setup.Weights, first.setup.Weights)
		}
	}
	value, _ := p.Objective(first.setup.Weights)
	if optimum := p.Optimum(); !(value-optimum <= tolerance*(optimum-p.Perfect())) {
		t.Errorf("the objective is %v, and the optimum %v", value, optimum)
	}
}

// ForEachKind runs a test on one small problem of each kind of loss, with an intercept and some penalty.
func ForEachKind(t *testing.T, l2, l1 float64, test func(t *testing.T, p naive.Problem)) {
	for _, kind := range naive.Kinds() {
		p := naive.Medium(kind, 40, 2, 0.8, l2)
		p.L1 = l1
		t.Run(kind.String(), func(t *testing.T) { test(t, p) })
	}
}
