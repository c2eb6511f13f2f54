package solver

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/persist"
	"github.com/descent/descent/spec"
)

// A site is where a problem's rows are: on this machine, or on a cluster.
type site interface {
	// start starts one of the methods that were chosen, counting from 0, at the present point.
	start(choice int) (method.Method, error)
	// weights returns the present point's.
	weights() []float64
	// certify returns the certificate of the present point.
	certify(goalNear func(objective float64) float64) certificate.Certificate
	// value returns its objective, in a pass that is not counted.
	value() float64
	// restart readies the point for another method, in double precision if asked.
	restart(double bool)
	// collinear returns the features to blame for a run that did not converge.
	collinear() []int
	passes() float64
	// persist passes the point and the count of work.
	persist(c *persist.Codec)
	// err returns the reason, if there is one, that the last epoch or certificate cannot be trusted.
	err() error
}

// roundingShare is the share of the goal that rounding may take before a run moves to double precision.
const roundingShare = 0.5

// A driver runs methods until a certificate is within its aim.
type driver struct {
	site     site
	units    objective.Units
	settings Settings
	// aim is the tolerance, or a finer one. If it is finer, every epoch is certified.
	aim float64
	// floor is a lower bound that is known from the start, or −Inf.
	floor float64
	// origin has the weights that attain the baseline, or is nil for the usual start.
	origin []float64
	// isNearEnough, if not nil, may end the run on a forecast. The result then has only its weights.
	isNearEnough func(method.Forecast) bool
	// checksStart ends the run at once if its start is good enough.
	checksStart bool
	// latest, if not nil, is a certificate of the present point. One from before the run
	// tells the first method what it would otherwise need an epoch and a pass to learn.
	latest *certificate.Certificate

	method method.Method
	state  state
	// best has the weights that attain state.Objective. It is empty while that is the baseline.
	best []float64
}

// state is what the driver carries from one epoch to the next.
type state struct {
	Choice  int
	Double  bool
	Methods []string
	History model.History
	// Objective is the least that has been certified, with its Slack, and Bound is the greatest.
	Objective, Slack, Bound float64
}

func (d *driver) goalNear(objective float64) float64 { return d.aim * d.units.Scale(objective) }

func (d *driver) run() (Result, error) {
	if err := d.begin(); err != nil {
		return Result{}, err
	}
	if f := (method.Forecast{Check: true, Keep: true}); d.checksStart {
		if done, err := d.check(&f); err != nil {
			return Result{}, err
		} else if done {
			return d.result(f)
		}
	} else if d.latest != nil {
		d.method.Continue(*d.latest)
	}
	for {
		d.latest = nil
		f, err := d.method.Epoch()
		if err := cmp.Or(d.site.err(), err); err != nil {
			return Result{Passes: d.site.passes()}, err
		}
		if d.isNearEnough != nil && !f.Ended && d.isNearEnough(f) {
			return Result{Start: Start{Weights: d.site.weights()}}, nil
		}
		name, done := d.method.Name(), false
		if !slices.Contains(d.state.Methods, name) {
			d.state.Methods = append(d.state.Methods, name)
		}
		f.Check = f.Check || f.Ended || d.aim < d.settings.Tolerance && !f.Postpone
		if f.Check {
			if done, err = d.check(&f); err != nil {
				return Result{}, err
			}
		}
		if err := d.report(name, f, done); err != nil {
			return Result{}, err
		}
		if done {
			return d.result(f)
		}
	}
}

// begin starts the first method, or restores the one that was saved.
func (d *driver) begin() (err error) {
	d.state.Objective, d.state.Bound = d.units.Baseline, d.floor
	var codec *persist.Codec
	if d.settings.Resume != nil {
		codec = persist.Restorer(d.settings.Resume)
		wasDouble := d.state.Double
		persist.Value(codec, &d.state)
		if d.state.Double && !wasDouble {
			d.site.restart(true)
		}
	}
	if d.method, err = d.site.start(d.state.Choice); err != nil || codec == nil {
		return err
	}
	d.persistArrays(codec)
	return codec.Err()
}

func (d *driver) save(w io.Writer) error {
	codec := persist.Saver(w)
	persist.Value(codec, &d.state)
	d.persistArrays(codec)
	return codec.Err()
}

func (d *driver) persistArrays(c *persist.Codec) {
	persist.Array(c, &d.best)
	d.method.Persist(c)
	d.site.persist(c)
}

// check certifies the point, puts its true gap in the forecast, and decides how to go on.
func (d *driver) check(f *method.Forecast) (done bool, err error) {
	c := d.site.certify(d.goalNear)
	if err := d.site.err(); err != nil {
		return false, err
	}
	if f.Ended && math.IsInf(c.Bound, -1) && math.IsInf(d.floor, -1) { // it fell short of a finer aim, but may be within the tolerance
		f.Stationary = f.Stationary || 0 < f.Gap && f.Gap <= method.StationaryShare*d.settings.Tolerance*d.units.Scale(c.Objective)
	}
	f.Gap = c.Gap()
	d.latest = &c
	d.record(c, *f)
	switch {
	case d.needsDouble(c, *f):
		d.state.Double, d.state.Choice = true, 0
		d.state.Objective, d.state.Slack, d.best = d.units.Baseline, 0, nil
	case f.Ended || f.Stationary || d.isWithin(d.aim):
		return true, nil
	case d.method.Continue(c):
		return false, nil
	default:
		d.state.Choice++
	}
	d.method = nil // so that its memory is free for the next
	d.site.restart(d.state.Double)
	d.method, err = d.site.start(d.state.Choice)
	return false, err
}

// record keeps the best of each side.
func (d *driver) record(c certificate.Certificate, f method.Forecast) {
	s := &d.state
	if c.Bound > s.Bound {
		s.Bound = c.Bound
	}
	isSound := c.Slack <= max(s.Slack, roundingShare*d.settings.Tolerance*d.units.Scale(c.Objective)) || !s.Double
	isBetter := c.Objective <= s.Objective && isSound || c.Objective+c.Slack <= s.Objective+s.Slack
	isEnough := c.Objective+c.Slack-s.Bound <= d.goalNear(s.Bound)
	switch {
	case f.Schedule != nil || isEnough && isBetter: // the run ends here, so it needs no copy
		d.best = d.site.weights()
	case f.Keep && isBetter:
		d.best = append(d.best[:0], d.site.weights()...)
	default:
		return
	}
	s.Objective, s.Slack = c.Objective, c.Slack
}

func (d *driver) isWithin(tolerance float64) bool {
	s := d.state
	return s.Objective+s.Slack-s.Bound <= tolerance*d.units.Scale(s.Bound)
}

// isLatestBest reports whether the present point is surely as good as the best. One that is stationary
// may not be, if its weights are so large that rounding has spoilt its scores.
func (d *driver) isLatestBest(tolerance float64) bool {
	c, s := d.latest, d.state
	return c != nil && max(c.Objective-s.Objective, 0)+c.Slack <= tolerance*d.units.Scale(s.Objective)
}

// needsDouble reports whether the method has done what it can with the rows in float32,
// and rounding stands in the way of the goal.
func (d *driver) needsDouble(c certificate.Certificate, f method.Forecast) bool {
	if d.state.Double || f.Schedule != nil || d.isWithin(d.aim) {
		return false
	}
	goal := d.goalNear(c.Objective)
	return f.Ended || (f.Stationary || c.StoredGap <= goal) && c.RoundingCost() > roundingShare*goal
}

func (d *driver) report(name string, f method.Forecast, done bool) error {
	p := Progress{Progress: spec.Progress{Problems: 1, Solver: name, Passes: d.site.passes(), Guarantee: math.Inf(1), Objective: d.site.value}}
	if schedule := f.Schedule; schedule != nil {
		p.Passes, p.Gap, p.Done, p.Guarantee = schedule.Passes, math.NaN(), schedule.Done, schedule.Guarantee
		p.Objective = func() float64 {
			schedule.Publish()
			return d.site.value()
		}
	} else {
		p.Gap, p.Certified = f.Gap/d.units.Scale(d.state.Objective), f.Check
		d.state.History.Add(p.Passes, f.Gap/d.units.Scale(d.units.Baseline))
	}
	if !done {
		p.Save = d.save
	}
	if d.settings.Observe == nil {
		return nil
	}
	return d.settings.Observe(p)
}

func (d *driver) result(last method.Forecast) (Result, error) {
	s, tolerance := d.state, d.settings.Tolerance
	if math.IsNaN(s.Objective) || math.IsInf(s.Objective, 0) {
		return Result{}, errors.New("the loss is too large to compute; rescale the target")
	}
	if len(d.best) == 0 { // nothing beat the start
		d.best = d.site.weights()
		d.units.SetToStart(d.best)
		copy(d.best, d.origin)
	}
	r := Result{
		Start: Start{Weights: d.best}, Objective: s.Objective, Slack: s.Slack, Least: d.units.Least,
		Bound:     min(s.Bound, s.Objective), // which rounding alone could cross
		Converged: d.isWithin(tolerance) || last.Stationary && d.isLatestBest(tolerance),
		Receding:  last.Receding, Double: s.Double, Methods: s.Methods, History: s.History, Passes: d.site.passes(),
	}
	const largestGap = 1e30           // within the range of a float32
	for k, point := range r.History { // it was measured against the baseline
		r.History[k][1] = float32(min(largestGap, float64(point[1])*d.units.Scale(d.units.Baseline)/d.units.Scale(s.Objective)))
	}
	if last.Schedule != nil {
		r.Passes, r.Run = last.Schedule.Passes, last.Schedule.Run
	} else if !r.Converged && d.isNearEnough == nil {
		r.Collinear = d.site.collinear()
	}
	return r, nil
}
