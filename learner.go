package descent

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/stream"
)

// A Learner fits a model to a stream: it uses each row once, in order, in memory
// that does not grow with their number. It has no certificate. Features and
// classes may first appear at any point. Its methods may be called at the same time.
type Learner struct {
	mutex  sync.Mutex
	opts   Options
	schema *feature.Schema
	store  *spill.Store

	first   []*block.Set // the rows that wait for the task to be known
	steps   *stream.Learner
	classes *classList // nil for a regression
	order   stream.Order
	recall  *stream.Recall
	// These count the rows that have been learned, and those in first.
	rows, waiting int
}

// ErrSorted says that a stream came in order of its labels.
var ErrSorted = errors.New("the stream is sorted by label")

// ErrForgotten says that a stream's later rows undid what its earlier ones taught.
var ErrForgotten = errors.New("the order of the rows spoils the model")

// NewLearner returns a learner. By default it has no penalty. If opts.Start is a
// model from another learner, it goes on exactly where that one was.
func NewLearner(opts Options) (*Learner, error) {
	switch err := opts.Check(); {
	case err != nil:
		return nil, err
	case opts.Solver != nil || opts.Checkpoint != "":
		return nil, invalid("a stream has its own solver, and its model is its checkpoint")
	case opts.Penalty.l1 > 0:
		return nil, invalid("a stream cannot take an L1 penalty, since averaging destroys its zeros")
	case opts.isConstant() || opts.isHardMargin():
		return nil, invalid("a stream needs a C above 0 and below infinity")
	case opts.Calibrate:
		return nil, invalid("a stream holds no rows out to calibrate on; use the logistic loss")
	case opts.Balanced:
		return nil, invalid("a stream cannot balance classes that it has yet to count; give each class its weight")
	}
	l := &Learner{opts: opts, recall: stream.NewRecall()}
	if opts.Start != nil {
		return l, l.resume(opts.Start.model())
	}
	return l, nil
}

func (l *Learner) resume(m *model.Model) error {
	o, fit := &l.opts, m.Fit
	if m.Stream == nil {
		return errors.New("only a model that was trained on a stream has the state to go on from")
	}
	switch task := o.namedTask(); {
	case o.Loss != nil && o.Loss != m.Loss && o.Loss != bare(m.Loss), task != "" && task == Classify != (fit.Classes != nil):
		return invalid("the model to go on from has the %s loss, which cannot change", fit.Loss)
	case o.NoIntercept && fit.HasIntercept:
		return invalid("the model to go on from has an intercept, which cannot change")
	}
	p := stream.Problem{Loss: m.Loss, Intercept: fit.HasIntercept, L2: m.Stream.L2, PerRow: m.Stream.PerRow}
	if o.Penalty.named {
		p.L2, p.PerRow = o.Penalty.l2, o.Penalty.perRow
	}
	if l.steps, l.schema = stream.Resume(p, m), m.Schema; fit.Classes != nil {
		if o.Positive, l.order.Earlier = cmp.Or(o.Positive, m.Stream.Positive), m.Stream.ClassRows; len(o.ClassWeights) == 0 {
			o.ClassWeights = m.Stream.ClassWeights
		}
		l.classes = newClassList(l.steps, fit.Classes, *o)
	}
	o.Start = nil
	return nil
}

// Learn scores and then learns some rows from datafile.Stream. Unless the options
// say that the labels are classes, the first dataset.FirstRows decide the task.
func (l *Learner) Learn(rows *dataset.Dataset) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	set := block.Of(rows)
	if !set.Schema().IsOpen() || l.schema != nil && l.schema.Coding().Size() != set.Schema().Coding().Size() {
		return errors.New("a learner takes rows from datafile.Stream, read with the schema of any model that it goes on from")
	}
	l.schema, l.store = set.Schema(), set.Home().Store
	if l.steps != nil {
		return l.learn(set)
	}
	set, err := l.untilAFault(set)
	if l.first, l.waiting = append(l.first, set), l.waiting+set.Rows(); l.waiting >= dataset.FirstRows || l.toldOfClasses() {
		return cmp.Or(l.begin(), err)
	}
	return err
}

func (l *Learner) toldOfClasses() bool {
	return l.opts.namedTask() == Classify || l.opts.namesClasses()
}

// untilAFault returns the rows before the first that a regression, if this is one, cannot take.
func (l *Learner) untilAFault(set *block.Set) (_ *block.Set, err error) {
	if l.opts.namedTask() != Regress {
		return set, nil
	}
	var good []*block.Block
	for _, b := range set.Blocks() {
		n := 0
		for ; n < b.Len() && err == nil; n++ {
			if err = checkNumber(set, b, n, l.opts.Loss); err != nil {
				break
			}
		}
		good = append(good, b.Slice(0, n))
	}
	return block.NewSet(good, set.Schema(), set.LabelNames()), err
}

// begin decides the task, and learns the rows that waited for that.
func (l *Learner) begin() (err error) {
	var blocks []*block.Block
	for _, set := range l.first {
		blocks = append(blocks, set.Blocks()...)
	}
	names := l.first[len(l.first)-1].LabelNames()
	first := block.NewSet(blocks, l.schema, names).Filter(func(b *block.Block, i, row int) bool {
		return row < dataset.FirstRows && b.WeightOf(i) > 0
	})
	o, t := l.opts, target{classes: []string{}}
	if first.Rows() == 0 && !l.toldOfClasses() {
		return errors.New("there are no rows to train on")
	}
	if classes, _, err := areClasses(first, o); err != nil {
		return err
	} else if !classes {
		if t, err = numericTarget(first, o.Loss); err != nil {
			return err
		}
	}
	size := l.schema.Coding().Size()
	leastClasses := 0
	if t.classes != nil {
		leastClasses = 2
	}
	if err := stream.Afford(l.store, size, 0, leastClasses); err != nil {
		return err
	}
	l.steps = stream.New(stream.Problem{Loss: t.complete(o.Loss), Intercept: !o.NoIntercept, L2: o.Penalty.l2, PerRow: o.Penalty.perRow}, size)
	if t.classes != nil {
		l.classes = newClassList(l.steps, nil, o)
		l.classes.guessed = o.namedTask() == ""
	}
	for ; len(l.first) > 0 && err == nil; l.first = l.first[1:] {
		err = l.learn(l.first[0])
	}
	l.first, l.waiting = nil, 0
	return err
}

func (l *Learner) learn(set *block.Set) error {
	for _, b := range set.Blocks() {
		// Counting the new features is needed only when near the cap.
		if l.afford(b.Entries(), 0) != nil {
			if err := l.afford(l.steps.Unseen(b), 0); err != nil {
				return err
			}
		}
		l.steps.Load(b)
		for i, y := range b.Label {
			weight := b.WeightOf(i)
			if weight == 0 {
				l.rows++
				continue
			}
			if l.classes == nil {
				if err := checkNumber(set, b, i, l.steps.Loss); err != nil {
					return err
				}
			} else {
				class, err := l.classes.find(set, y, l.affordScores)
				if err != nil {
					return fmt.Errorf("%s: %w", b.Where(i), err)
				}
				y, weight = float64(class), weight*l.classes.weights[class]
				l.order.Add(class)
			}
			l.recall.Offer(l.steps, i, y, weight)
			l.steps.Step(i, y, weight)
			l.rows++
		}
	}
	return nil
}

// afford returns an error unless there is memory for more features and scores.
func (l *Learner) afford(moreFeatures, moreScores int) error {
	features, scores := l.steps.Size()
	classes := 0
	if l.classes != nil {
		classes = max(2, scores+moreScores)
	}
	return stream.Afford(l.store, l.schema.Coding().Size(), features+moreFeatures, classes)
}

func (l *Learner) affordScores(more int) error { return l.afford(0, more) }

// CheckOrder returns an error that wraps ErrForgotten if the model is much worse on a sample
// of this learner's rows than it was when they came. The model then suits only the latest
// rows, and the progressive loss flatters it. Random order and mild drift pass.
func (l *Learner) CheckOrder() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.steps == nil {
		return nil
	}
	if ratio, spoiled := l.recall.Spoiled(l.steps, &l.order); spoiled {
		return fmt.Errorf("%w: on a sample of them its loss is %.1f times what it was when they came, so the progressive loss flatters it.\n"+
			"They are sorted, or drift, and it suits only the latest. Shuffle the rows, or train without --stream", ErrForgotten, ratio)
	}
	return nil
}

// Progress returns the number of rows so far, and their progressive loss: the mean
// of each one's loss before it was learned. That is NaN until some have been.
func (l *Learner) Progress() (rows int, progressiveLoss float64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.steps == nil {
		return l.waiting, math.NaN()
	}
	return l.rows, l.steps.ProgressiveLoss()
}

// Settled reports whether a model of the rows so far is worth keeping before the
// stream ends: the task is known, and any classes have mixed.
func (l *Learner) Settled() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.steps != nil && (l.classes == nil || l.order.Mixed())
}

// Model returns the model of the rows so far, and the learner can go on. There is
// none while they have only one class, or look sorted by class.
func (l *Learner) Model() (*Model, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.rows+l.waiting == 0 {
		return nil, errors.New("there are no rows to train on")
	} else if l.steps == nil {
		if err := l.begin(); err != nil {
			return nil, err
		}
	}
	if sorted, changes, expected := l.order.Sorted(); sorted {
		return nil, fmt.Errorf("%w: the class changes %s, where a random order would have about %s.\n"+
			"One pass would learn only the last class. Shuffle the rows, or train without --stream",
			ErrSorted, text.Plural(changes, "time"), text.Count(expected))
	}
	coding, s := *l.schema.Coding(), l.steps
	fit := Fit{
		Rows: l.rows, L2: s.L2, HasIntercept: s.Intercept, Solver: "stream", Passes: 1,
		Objective: math.NaN(), ProgressiveLoss: model.Finite(s.ProgressiveLoss()),
	}
	var order []int
	if l.classes != nil {
		var err error
		if fit.Classes, order, err = l.classes.sorted(l.opts.Positive); err != nil {
			return nil, err
		}
		coding.Table = coding.Table.WithClasses(fit.Classes)
	}
	indices, weights, state := s.Snapshot(order)
	if slices.ContainsFunc(weights, func(w float64) bool { return w-w != 0 }) {
		return nil, errors.New("the weights have become too large to compute; rescale the target")
	}
	if state.L2, state.PerRow, state.Positive = s.L2, s.PerRow, l.opts.Positive; s.PerRow {
		fit.L2 /= s.Weight
	}
	for _, class := range order {
		state.ClassRows, state.ClassWeights = append(state.ClassRows, l.order.Count(class)), l.opts.ClassWeights
	}
	fit.Features = len(indices)
	model.SetLoss(&fit, s.Loss)
	return wrap(&model.Model{Schema: feature.NewSchema(indices, coding), Loss: s.Loss, Weights: weights, Fit: fit, Stream: state, Histories: []model.History{slices.Clone(s.History)}}, nil)
}
