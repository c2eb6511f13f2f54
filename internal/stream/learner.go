package stream

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// ErrSorted says that a stream came in order of its labels.
var ErrSorted = errors.New("the stream is sorted by label")

// ErrForgotten says that a stream's later rows undid what its earlier ones taught.
var ErrForgotten = errors.New("the order of the rows spoils the model")

// A Learner is the inside of a descent.Learner, which documents its methods and guards it with a lock.
type Learner struct {
	opts   problem.Options
	schema *feature.Schema
	store  *spill.Store

	// The first rows wait until there are enough of them to settle the problem.
	waiting     []*block.Set
	waitingRows int

	sgd     *sgd       // nil until the problem is settled
	classes *classList // nil for a regression

	order  Order
	recall *Recall
	rows   int // that have been learned
	// start is the model to go on from, until sgd has its weights. before has its totals.
	start  *model.Model
	before model.Totals
}

// New returns a learner for valid options. If start is not nil, it goes on from that model.
func New(opts problem.Options, start *model.Model) (*Learner, error) {
	l := &Learner{opts: opts, recall: NewRecall()}
	if start != nil {
		if err := l.adopt(start); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *Learner) Learn(rows *block.Set) error {
	isAlike := l.schema == nil || l.schema.Coding().Size() == rows.Schema().Coding().Size()
	if !rows.Schema().IsOpen() || !isAlike || l.schema == nil && l.start != nil && !l.start.Schema.GoesOnAs(rows.Schema().Coding()) {
		return errors.New("a learner takes rows from datafile.Stream or a dataset.Stream, made with the schema of any model that it goes on from")
	}
	l.opts = l.opts.For(rows.Schema().Coding())
	l.schema = rows.Schema()
	l.store = rows.Home().Store
	if l.sgd != nil {
		return l.learn(rows)
	}
	rows, misfit := l.beforeMisfit(rows)
	l.waiting = append(l.waiting, rows)
	l.waitingRows += rows.Rows()
	if l.waitingRows >= dataset.FirstRows || l.opts.NeedClasses() && l.start == nil && l.waitingRows > 0 {
		return cmp.Or(l.begin(), misfit)
	}
	return misfit
}

// beforeMisfit returns all the rows, unless the options name a regression that cannot take
// one of them. It then returns the rows before that one, and what is wrong with it.
func (l *Learner) beforeMisfit(rows *block.Set) (*block.Set, error) {
	if l.opts.NamedTask() != spec.Regress {
		return rows, nil
	}
	check := problem.NewNumberCheck(l.opts.Loss)
	for at, b := range rows.Blocks() {
		for i, label := range b.Label {
			if !check.Accepts(rows, label) && b.WeightOf(i) > 0 {
				before := append(slices.Clone(rows.Blocks()[:at]), b.Slice(0, i))
				return block.NewSet(before, rows.Schema(), rows.LabelNames()), check.Explain(rows, b, i)
			}
		}
	}
	return rows, nil
}

// begin settles the problem, and learns the rows that waited for that.
func (l *Learner) begin() error {
	first := l.firstRows()
	if first.Rows() == 0 && !l.opts.NeedClasses() {
		return problem.ErrNoRows
	}
	chosen, err := problem.ChooseLoss(l.opts, problem.SourceOf(first, l.opts))
	if err != nil {
		return err
	}
	features, classes := 0, 0
	if l.start != nil {
		features, classes = l.start.Schema.Len(), len(l.start.Classes())
	} else if chosen.Traits().Classes {
		classes = 2
	}
	if err := Afford(l.store, l.schema.Coding().Size(), features, classes); err != nil {
		return err
	}
	hasOffset := slices.ContainsFunc(l.waiting, (*block.Set).HasOffsets)
	if l.start != nil {
		hasOffset = l.start.Fit.HasOffset
	}
	if err := l.open(chosen, hasOffset, first); err != nil {
		return err
	}
	l.sgd.preview(first)
	waiting := l.waiting
	l.waiting, l.waitingRows = nil, 0
	for _, rows := range waiting {
		if err := l.learn(rows); err != nil {
			return err
		}
	}
	return nil
}

// open makes the sgd, with the classes that are known.
func (l *Learner) open(chosen loss.Loss, hasOffset bool, first *block.Set) error {
	p := l.opts.Penalty
	l.sgd = newSGD(objective{
		Loss: chosen, Intercept: !l.opts.NoIntercept, HasOffset: hasOffset, L2: p.L2, PerRow: p.PerRow, L1: p.L1, HalfLife: l.opts.HalfLife,
	}, l.schema.Coding().Size())
	if chosen.Traits().Classes {
		l.classes = newClassList(l.opts)
	}
	if l.start != nil {
		l.goOn(l.start, first)
		l.start = nil
	}
	for _, name := range l.opts.Classes {
		if l.classes != nil && !slices.Contains(l.classes.names, name) {
			l.addClass(name)
		}
	}
	return l.checkOffset(0)
}

// checkOffset returns an error if the problem cannot have its offset, with some more classes.
func (l *Learner) checkOffset(moreClasses int) error {
	p := problem.Problem{Loss: l.sgd.Loss, HasOffset: l.sgd.HasOffset, Classes: make([]string, l.sgd.classes+moreClasses)}
	return p.CheckOffset(l.schema.Coding())
}

func (l *Learner) addClass(name string) {
	l.classes.add(name)
	l.sgd.AddClass()
}

// firstRows returns the waiting rows that decide the problem. They are the same however
// the stream was cut into batches.
func (l *Learner) firstRows() *block.Set {
	var blocks []*block.Block
	for _, rows := range l.waiting {
		blocks = append(blocks, rows.Blocks()...)
	}
	labelNames := l.waiting[len(l.waiting)-1].LabelNames()
	return block.NewSet(blocks, l.schema, labelNames).Filter(func(b *block.Block, i, row int) bool {
		return row < dataset.FirstRows && b.WeightOf(i) > 0
	})
}

func (l *Learner) learn(rows *block.Set) error {
	if rows.Rows() > 0 && rows.HasOffsets() != l.sgd.HasOffset {
		return errors.New("either all of a stream's rows have offsets, or none do")
	}
	if l.classes != nil {
		l.classes.noteNames(rows.LabelNames())
	}
	check := problem.NewNumberCheck(l.sgd.Loss)
	for _, b := range rows.Blocks() {
		// The new features are counted only if there is no room for every entry to be one.
		if l.afford(b.Entries(), 0) != nil {
			if err := l.afford(l.sgd.Unseen(b), 0); err != nil {
				return err
			}
		}
		l.sgd.Load(b)
		for i, label := range b.Label {
			switch rowWeight := b.WeightOf(i); {
			case rowWeight == 0:
			case l.classes != nil:
				class, err := l.classOf(rows, label)
				if err != nil {
					return fmt.Errorf("%s: %w", b.Where(i), err)
				}
				l.order.Add(class)
				l.step(i, float64(class), rowWeight*l.classes.weights[class], b.OffsetOf(i))
			case !check.Accepts(rows, label):
				return check.Explain(rows, b, i)
			case l.sgd.traits.Link == loss.Identity:
				l.step(i, label-b.OffsetOf(i), rowWeight, 0)
			default:
				l.step(i, label, rowWeight, b.OffsetOf(i))
			}
			l.rows++
		}
	}
	return nil
}

func (l *Learner) step(row int, y, rowWeight, offset float64) {
	l.recall.Offer(l.sgd, row, y, rowWeight, offset)
	l.sgd.Step(row, y, rowWeight, offset)
}

// classOf returns the number of a label's class, which it adds if it is new.
func (l *Learner) classOf(rows *block.Set, label float64) (int, error) {
	c := l.classes
	if class, known := c.ofLabel[label]; known {
		return class, nil
	}
	name := rows.LabelName(label)
	if !slices.Contains(c.names, name) {
		if err := cmp.Or(c.checkNew(rows, label), l.checkOffset(1)); err != nil {
			return 0, err
		}
		if err := l.afford(0, model.ScoresFor(len(c.names)+1)-model.ScoresFor(len(c.names))); err != nil {
			return 0, err
		}
		l.addClass(name)
	}
	c.ofLabel[label] = slices.Index(c.names, name)
	return c.ofLabel[label], nil
}

// afford returns an error unless there is memory for more features and scores.
func (l *Learner) afford(moreFeatures, moreScores int) error {
	features, scores := l.sgd.Size()
	classes := 0
	if l.classes != nil {
		classes = max(2, scores+moreScores)
	}
	return Afford(l.store, l.schema.Coding().Size(), features+moreFeatures, classes)
}

func (l *Learner) CheckOrder() error {
	if l.sgd == nil || l.opts.HalfLife > 0 && !math.IsInf(l.opts.HalfLife, 1) { // it was told to forget
		return nil
	}
	if ratio, spoiled := l.recall.Spoiled(l.sgd, &l.order); spoiled {
		return option.Errorf("%w: on a sample of them its loss is %.1f times what it was when they came, so the progressive loss flatters it.\n"+
			"They are sorted, or drift, and it suits only the latest. Shuffle the rows, or train without %s", ErrForgotten, ratio, option.Name("Learner"))
	}
	return nil
}

func (l *Learner) Progress() (rows int, progressiveLoss float64) {
	if l.sgd == nil {
		return l.waitingRows, math.NaN()
	}
	return l.rows, l.sgd.LossSince(l.before)
}

func (l *Learner) Settled() bool { return l.sgd != nil && (l.classes == nil || l.order.Mixed()) }
