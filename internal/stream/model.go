package stream

import (
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// Model returns the model of the rows so far, with the state from which to go on.
func (l *Learner) Model() (*model.Model, error) {
	m, err := l.View()
	if err != nil {
		return nil, err
	}
	state := m.Stream
	m.Weights = joined(state.LiveWeights, (m.Schema.Len()+1)*m.Scores())
	state.Steps = joined(state.LiveSteps, (m.Schema.Len()+1)*state.StepsFor(m.Scores()))
	state.LiveWeights, state.LiveSteps = nil, nil
	return m, nil
}

func joined[T any](pieces iter.Seq[[]T], length int) []T {
	all := make([]T, 0, length)
	for piece := range pieces {
		all = append(all, piece...)
	}
	return all
}

// View is Model without a copy of the weights. It cannot score, and can be saved only until the learner has more rows.
func (l *Learner) View() (*model.Model, error) {
	if err := l.checkReady(); err != nil {
		return nil, err
	}
	fit := l.describe()
	coding := *l.schema.Coding()
	var order []int
	if l.classes != nil {
		var err error
		if fit.Classes, order, err = l.classes.sorted(); err != nil {
			return nil, err
		}
		coding.Table = coding.Table.WithClasses(fit.Classes)
	}
	if err := l.opts.CheckThreshold(len(fit.Classes) == 2, l.sgd.Loss.Traits().Link == loss.Logit); err != nil {
		return nil, err
	}
	indices, state := l.sgd.Snapshot(order)
	if !l.sgd.isFinite() {
		return nil, errors.New("the weights have become too large to compute; rescale the target")
	}
	fit.Features = len(indices)
	state.Positive = l.opts.Positive
	if l.classes != nil {
		state.ClassWeights = l.opts.ClassWeights
	}
	for _, class := range order {
		state.ClassRows = append(state.ClassRows, l.order.Count(class))
	}
	fit.MeasuredClass = problem.MeasuredClass(fit.Classes, state.ClassRows, l.opts.Positive)
	return &model.Model{
		Schema: feature.NewSchema(indices, coding), Loss: l.sgd.Loss, Fit: fit, Stream: state,
		Histories: []model.History{slices.Clone(l.sgd.History)},
	}, nil
}

// checkReady learns any rows that are still waiting, and returns an error if there can be no model.
func (l *Learner) checkReady() error {
	if l.rows+l.waitingRows == 0 {
		return problem.ErrNoRows
	}
	if l.sgd == nil {
		if err := l.begin(); err != nil {
			return err
		}
	}
	if l.opts.Classes != nil {
		return nil
	}
	return l.CheckSorted()
}

// CheckSorted returns an error that wraps ErrSorted if the rows came in order of their classes.
func (l *Learner) CheckSorted() error {
	if sorted, changes, expected := l.order.Sorted(); sorted {
		return option.Errorf("%w: the class changes %s, where a random order would have about %s.\n"+
			"One pass would learn only the last class. Shuffle the rows, or train without %s",
			ErrSorted, text.Plural(changes, "time"), text.Count(expected), option.Name("Learner"))
	}
	return nil
}

func (l *Learner) describe() spec.Fit {
	s := l.sgd
	p := problem.Problem{Loss: s.Loss, L2: s.L2, L1: s.L1, Intercept: s.Intercept, HasOffset: s.HasOffset, Threshold: l.opts.Threshold}
	if s.PerRow {
		p.L2 /= s.Weight + s.batchWeight
	}
	fit := p.Describe()
	fit.Rows = l.before.Rows + l.rows
	fit.Solver = "stream"
	fit.Passes = 1
	fit.Objective = math.NaN()
	fit.ProgressiveLoss = model.Finite(s.ProgressiveLoss())
	return fit
}
