package proximal

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/matrix/columns"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
)

// This file minimises the model a field at a time. The columns of a one-hot field add up to the intercept's, so one coordinate
// at a time can only crawl. But they share no row, so the field and the intercept can be solved together, exactly: each weight
// is a soft threshold of the intercept's shift, and that is a root in one dimension.

const (
	// Far from the optimum, sweeps end when one gives under roughSweepShare of their total decrease.
	roughSweepShare = 0.25
	// Once that total is within lastStepGoals, the model's dual point will do, and they go on until it is feasible enough.
	lastStepGoals = 30
	// A sweep measures each field's violation just before it removes it, which is overestimate times what is left at the end.
	overestimate = 3
	// After patientSweeps in all, the fields depend on each other too much, and the method hands over.
	patientSweeps = 150
	// longestShift is a share of a typical residual. It bounds which zeros can move, so that most need no second look.
	longestShift = 0.1
	// mostShiftSteps let bisection alone reach full precision.
	mostShiftSteps = 50
	// rowsPerThread repay waking one for each field.
	rowsPerThread = 1 << 14
)

// ByFields returns a Starter that works a field at a time if the rows are made of fields, and otherwise starts another method.
func ByFields(otherwise method.Starter) method.Starter {
	return func(s method.Setup) (method.Method, error) {
		copied := method.Recall[fieldCopy](s.Memo)
		if !copied.isTried && s.X.Scores == 1 && s.Penalty.L1 > 0 && s.Intercept {
			copied.fields, copied.isTried = columns.Fields(s.X), true
			// The fields with few features are those whose slopes a certificate feels most, so they come last.
			slices.SortStableFunc(copied.fields, func(a, b columns.Field) int { return cmp.Compare(len(b.Features), len(a.Features)) })
		}
		if copied.fields == nil {
			return otherwise(s)
		}
		m, err := startWith(s, func(m *proximal) minimiser { return newFieldSweeps(m, copied.fields) })
		return byFields{m}, err
	}
}

type fieldCopy struct {
	fields  []columns.Field
	isTried bool
}

type byFields struct{ *proximal }

func (byFields) Name() string { return "proximal newton by fields" }

func (m byFields) Epoch() (method.Forecast, error) {
	f, err := m.proximal.Epoch()
	if f.Ended {
		m.state.Sweeps = patientSweeps
	}
	f.Check, f.Ended = f.Check || m.state.Sweeps >= patientSweeps, false
	return f, err
}

func (m byFields) Continue(certificate.Certificate) bool { return m.state.Sweeps < patientSweeps }

type fieldSweeps struct {
	rowModel
	fields []columns.Field
	// slopes has each thread's part of the model's gradient in one field. changes has the last field's steps.
	slopes  [][]float64
	changes []float64
	// levels are the features of that field that could move.
	levels []level
}

// A level is one feature. At a shift t of the intercept, its weight is SoftThreshold(pull − sum·t)/curvature.
type level struct {
	feature              int
	pull, sum, curvature float64
}

func newFieldSweeps(m *proximal, fields []columns.Field) *fieldSweeps {
	f := &fieldSweeps{rowModel: newRowModel(m), fields: fields, changes: m.x.NewWeights()}
	for range max(1, min(m.x.Threads, m.x.Rows/rowsPerThread)) {
		f.slopes = append(f.slopes, m.x.NewWeights())
	}
	return f
}

func (f *fieldSweeps) minimise() (violation float64) {
	m := f.m
	m.state.Drift = spoilt // so that a resumed run measures the same
	f.measure()
	last, shift, totalSlope := &f.fields[len(f.fields)-1], 0.0, m.gradient[f.x.Features]
	decrease, goal, allowed := 0.0, m.setup.Goal(m.value()), overestimate*m.allowedViolation()
	for sweeps := 0; sweeps < mostSweeps && f.x.Err() == nil; sweeps++ {
		before := decrease
		violation = 0
		for k := range f.fields {
			next := &f.fields[k]
			parallel.Each(len(f.slopes), func(worker int) {
				from, to := worker*f.x.Rows/len(f.slopes), (worker+1)*f.x.Rows/len(f.slopes)
				last.Add(from, to, f.slope, f.curvature, f.changes, shift, next, f.slopes[worker])
			})
			violation = max(violation, f.gather(next))
			shift = f.findShift(totalSlope)
			decrease += f.move(shift, &totalSlope)
			last = next
		}
		f.x.AddWork(float64(len(f.fields) * f.x.Rows))
		m.state.Sweeps++
		if violation <= allowed || decrease > lastStepGoals*goal && decrease-before <= roughSweepShare*decrease {
			break
		}
	}
	f.forgetLevels()
	return violation / overestimate
}

func (f *fieldSweeps) forgetLevels() {
	for _, l := range f.levels {
		f.changes[l.feature] = 0
	}
	f.levels = f.levels[:0]
}

func (f *fieldSweeps) longestShift() float64 {
	s := f.m.setup

	return longestShift * math.Sqrt((s.Baseline-s.Least)/s.Curvature)
}

// gather sets the levels of a field whose slopes have been summed, and returns their greatest violation.
func (f *fieldSweeps) gather(field *columns.Field) (violation float64) {
	f.forgetLevels()
	g, w, reach := &f.m.setup.Penalty, f.m.setup.Weights, f.longestShift()
	for _, feature := range field.Features {
		j, slope := int(feature), 0.0
		for _, own := range f.slopes {
			slope, own[j] = slope+own[j], 0
		}
		if w[j] == 0 && math.Abs(slope)+reach*math.Abs(f.sums[j]) < g.L1*g.Factor(j) {
			continue
		}
		violation = max(violation, g.Kink(j).Violation(w[j], slope+g.Ridge(j)*w[j]))
		ofRows := (1+jitter)*f.squares[j] + objective.Tiny
		f.levels = append(f.levels, level{j, ofRows*w[j] - slope, f.sums[j], ofRows + g.Ridge(j)})
	}
	return violation
}

// findShift finds where the intercept's slope is 0, with every level at its best. That slope rises, in straight pieces.
func (f *fieldSweeps) findShift(totalSlope float64) (shift float64) {
	g, w, total := &f.m.setup.Penalty, f.m.setup.Weights, f.squares[f.x.Features]
	low, high := -f.longestShift(), f.longestShift()
	for range mostShiftSteps {
		slope, curvature := totalSlope+total*shift, total
		for _, l := range f.levels {
			excess := g.Kink(l.feature).SoftThreshold(l.pull - l.sum*shift)
			if slope += l.sum * (excess/l.curvature - w[l.feature]); excess != 0 {
				curvature -= l.sum * l.sum / l.curvature
			}
		}
		const negligible = 1e-7 // of λ₁
		if math.Abs(slope)*f.x.TypicalValue() <= negligible*g.LeastL1() {
			break
		}
		if slope > 0 {
			high = shift
		} else {
			low = shift
		}
		if shift -= slope / curvature; !(low < shift && shift < high) {
			shift = (low + high) / 2
		}
	}
	return shift
}

// move takes the field's step, and returns about how far that lowers the model.
func (f *fieldSweeps) move(shift float64, totalSlope *float64) (decrease float64) {
	g, w := &f.m.setup.Penalty, f.m.setup.Weights
	w[f.x.Features] += shift
	*totalSlope += f.squares[f.x.Features] * shift
	decrease = f.squares[f.x.Features] * shift * shift / 2
	for _, l := range f.levels {
		next := g.Kink(l.feature).SoftThreshold(l.pull-l.sum*shift) / l.curvature
		change := next - w[l.feature]
		w[l.feature], f.changes[l.feature] = next, change
		*totalSlope += l.sum * change
		decrease += (l.curvature*change/2 + l.sum*shift) * change
	}
	return decrease
}
