package solver

import (
	"context"
	"math"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/basis"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/persist"
	"github.com/descent/descent/spec"
)

// fullPrecision is the aim for a very small problem, since that takes only milliseconds.
const fullPrecision = 1e-11

// local is the site of rows on this machine.
type local struct {
	setup    method.Setup
	settings Settings
	rows     *certificate.Local
}

func newLocal(ctx context.Context, p Problem, s Settings) *local {
	o := p.objective(ctx, s.Threads)
	l := localAt(method.Setup{Objective: o, Point: method.NewPoint(o), Tolerance: s.Tolerance, Seed: s.Seed}, s)
	polish := s.only == nil && s.Plan == nil && isSmall(o)
	if polish {
		l.setup.Tolerance = min(s.Tolerance, fullPrecision)
	}
	if polish || s.double {
		o.X.UseDouble()
	}
	if s.Start != nil {
		l.adopt(s.Start)
	}
	l.startFromSample(ctx, p)
	return l
}

func localAt(setup method.Setup, s Settings) *local {
	return &local{setup: setup, settings: s, rows: certificate.NewLocal(setup.Objective, setup.Scores)}
}

// adopt moves the point to a start.
func (l *local) adopt(start *Start) {
	s := &l.setup
	s.Warm = true
	copy(s.Weights, start.Weights)
	for j, w := range s.X.Penalised(s.Weights) {
		s.Weights[j] = s.Penalty.Kink(j).Project(w)
	}
	s.FixIntercepts(s.Weights)
	s.Level(s.Weights)
	if start.Alpha != nil {
		s.X.Each(func(at int, _ *matrix.Part) { copy(s.Alpha[at], start.Alpha[at]) })
		return
	}
	if startsInDual(s.Objective) || datafit.IsKinked(s.Loss) || l.settings.only != nil { // the other methods find their own
		s.X.Score(s.Scores, s.Weights)
		s.SetAlpha(s.Alpha, s.Scores)
	}
}

func (l *local) driver() *driver {
	s := l.setup
	d := &driver{site: l, units: s.Units, settings: l.settings, aim: s.Tolerance, floor: s.Least, state: state{Double: s.X.IsDouble()}}
	if !s.Penalty.GivesBound() {
		d.floor = math.Inf(-1)
	}
	return d
}

func (l *local) solve() (Result, error) {
	s := l.setup
	result, err := l.driver().run()
	if err != nil {
		return result, err
	}
	result.Alpha, result.keeper = s.Alpha, s.X.Keeper()
	if s.Loss.Traits().Classes && datafit.IsKinked(s.Loss) {
		result.Support = countSupport(s)
	}
	return result, nil
}

func (l *local) start(choice int) (method.Method, error) {
	return choose(l.setup.Objective, l.settings)[choice](l.setup)
}

func (l *local) weights() []float64 { return l.setup.Weights }
func (l *local) passes() float64    { return l.setup.X.Work() / l.setup.X.PassCost() }
func (l *local) err() error         { return l.setup.X.Err() }
func (l *local) collinear() []int   { return basis.Collinear(basis.Gram(l.setup.X), l.setup.Intercept) }

func (l *local) certify(goalNear func(objective float64) float64) certificate.Certificate {
	return l.rows.Certify(l.setup.Weights, l.setup.Alpha, goalNear)
}

func (l *local) value() float64 {
	s := l.setup
	defer s.X.SetWork(s.X.Work())
	return s.Value(s.Weights, s.Scores)
}

// restart keeps the point unless that is worse than none.
func (l *local) restart(double bool) {
	s := &l.setup
	if double {
		s.X.UseDouble()
	}
	s.Warm = true
	if !(l.value() < s.Baseline) {
		s.SetToStart(s.Weights)
	}
}

func (l *local) persist(c *persist.Codec) {
	s := l.setup
	persist.Array(c, &s.Weights)
	persist.Rows(c, s.X, s.Alpha)
	work := s.X.Work()
	persist.Value(c, &work)
	s.X.SetWork(work)
}

// countSupport counts support vectors from the dual point, in which |a| is α/C.
func countSupport(s method.Setup) (count spec.SupportVectors) {
	const rounding = 1e-9
	for at, p := range s.X.All() {
		for i, a := range s.Alpha[at] {
			size, near := math.Abs(a), rounding
			// An interior point is never at an end of its range. It counts as there if it is
			// nearer to that than its row is to the margin.
			if !s.Penalty.IsSmooth() {
				near = min(0.5, math.Abs(1-p.Y[i]*s.Scores[at][i]))
			}
			if size >= 1-near {
				count.Inside++
			} else if size > near {
				count.OnMargin++
			}
		}
	}
	return count
}
