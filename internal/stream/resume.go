package stream

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// adopt takes the problem of a model to go on from, where the options do not name another.
func (l *Learner) adopt(m *model.Model) error {
	opts, fit, state := &l.opts, &m.Fit, m.Stream
	switch {
	case !m.IsDense():
		return option.Invalid("the model to go on from has a %s or is fitted by label, which is not available with %s", option.Name("Kernel"), option.Name("Learner"))
	case !allowsLoss(*opts, m.Loss):
		return option.Invalid("the model to go on from has the %s loss, which cannot change", m.Loss.Name())
	case opts.NoIntercept && fit.HasIntercept:
		return option.Invalid("the model to go on from has an intercept, which cannot change")
	case fit.Balanced && len(opts.ClassWeights) == 0:
		return option.Invalid("the model to go on from balanced its classes, which a stream cannot do; give their weights with %s", option.Name("ClassWeights"))
	case state == nil && (m.HasSigns() || fit.PenaltyFactors != nil && !opts.Penalty.Named):
		return option.Invalid("the model to go on from has signs or a %s, which a stream would not keep to; fit it without them", option.Name("PenaltyFactors"))
	case state == nil:
		state = stateOfBatch(m)
	}
	if !opts.Penalty.Named {
		opts.Penalty = spec.Penalty{L2: state.L2, PerRow: state.PerRow, L1: state.L1}
	}
	if opts.HalfLife == 0 && state.NeverForgets {
		opts.HalfLife = math.Inf(1)
	}
	opts.HalfLife, opts.Loss, opts.NoIntercept = cmp.Or(opts.HalfLife, state.HalfLife), m.Loss, !fit.HasIntercept
	opts.Positive = cmp.Or(opts.Positive, state.Positive)
	if fit.Calibration == nil { // which a stream drops, and with it the meaning of the threshold
		opts.Threshold = cmp.Or(opts.Threshold, fit.Threshold)
	}
	if len(opts.ClassWeights) == 0 {
		opts.ClassWeights = state.ClassWeights
	}
	if l.start = m; m.Stream != nil {
		l.schema = m.Schema
		return l.open(m.Loss, fit.HasOffset, nil)
	}
	return nil
}

// stateOfBatch returns the options of a batch fit, as a stream's. Its L2 penalty stays the same in all, as under C.
func stateOfBatch(m *model.Model) *model.Stream {
	state := &model.Stream{PerRow: true, L1: m.Fit.L1, ClassWeights: m.Fit.ClassWeights}
	if !math.IsInf(m.Fit.L2, 1) {
		state.L2 = m.Fit.L2 * float64(m.Fit.Rows)
	}
	if m.Fit.PositiveIsNamed {
		state.Positive = m.Classes()[1]
	}
	return state
}

// allowsLoss reports whether nothing that the options name is at odds with a loss.
func allowsLoss(opts problem.Options, l loss.Loss) bool {
	if opts.Loss == nil {
		return opts.Task == "" || opts.Task == problem.Options{Loss: l}.NamedTask()
	}
	parameter := opts.Loss.Profile().Parameter
	leftToDefault := parameter != nil && parameter.Value == 0
	return opts.Loss == l || leftToDefault && opts.Loss.Name() == l.Name()
}

// goOn gives a new sgd the classes and the weights of the model to go on from.
func (l *Learner) goOn(m *model.Model, first *block.Set) {
	order := make([]int, len(m.Classes()))
	for class := range order {
		order[class] = class
	}
	if m.Stream != nil {
		copy(order, m.Stream.Arrivals)
		l.order.Earlier = make([]float64, len(order))
		for class, rows := range m.Stream.ClassRows[:min(len(order), len(m.Stream.ClassRows))] {
			l.order.Earlier[order[class]] = rows
		}
	}
	for arrival := range order {
		l.addClass(m.Classes()[slices.Index(order, arrival)])
	}
	if l.classes != nil {
		l.classes.earlier = m.Classes()
	}
	if m.Stream != nil {
		l.sgd.restore(m, order)
	} else {
		l.sgd.warmUp(m, first)
	}
	l.before = l.sgd.Totals
}
