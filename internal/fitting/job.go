// Package fitting fits a model to rows on this machine. It has package problem pose the
// problem, gives the solver one subproblem for each independent score, and assembles
// the results into a model.
package fitting

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/inference"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/effect"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/solver"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// A Job is a problem with its rows, ready to be fitted any number of times.
type Job struct {
	Options Options
	// Problem's penalties may be changed between fits.
	Problem *problem.Problem
	// Rows are those whose weight is not 0, before any class weights.
	Rows *block.Set

	given       *block.Set // with the rows of weight 0
	weighted    *block.Set // Rows, after the class weights
	classLabels []float64  // the label of each class in the rows
	claim       claim
	tails       *tails // nil unless the loss is straight far from the target
	// paths, if not nil, has one for each subproblem.
	paths []solver.Path
	// isRough says that fits need no proof.
	isRough bool
	// machine is what a kernel's fits to the same rows share.
	machine *machineFitter
}

// A claim is what else has a use for the memory while a subproblem is solved.
type claim struct {
	reservedBytes int64
	jobs          int  // that are kept side by side; 0 means 1
	sharers       int  // the subproblems being solved at once, of this job and others
	lasting       bool // whether the dual point outlives the fit
}

// New returns the job that valid options pose for rows that [Adapt] has returned, or some of them.
func New(ctx context.Context, given *block.Set, opts Options) (*Job, error) {
	opts.Options = opts.For(given.Schema().Coding())
	rows := withoutZeroWeights(given)
	source := problem.SourceOf(rows, opts.Options)
	source.Whole = opts.Whole
	source.Pilot = func(median, scale float64) (float64, error) {
		return noiseShare(ctx, rows.LessOffsets(), !opts.NoIntercept, median, scale)
	}
	p, err := problem.New(opts.Options, source)
	if err != nil {
		return nil, err
	}
	if p.HasOffset && opts.Plan != nil {
		return nil, Steps.Refuse("Offset")
	}
	if err := checkKind(p, opts, source.Coding.Table); err != nil {
		return nil, err
	}
	if opts.Errors == spec.Classical && rows.HasGroups() && !opts.Calibrate {
		return nil, option.Invalid("classical errors take the rows as independent, and %s says that they are not; give only one of the two", option.Name("Group"))
	}

	j := newJob(opts, p, given, rows)
	return j, j.checkSpellings()
}

// checkKind refuses what a kernel, or a fit by label, cannot take.
func checkKind(p *problem.Problem, opts Options, t *feature.Table) error {
	way := Kernel
	switch {
	case p.IsDense():
		return nil
	case p.ByLabel:
		way = Labels
	case p.Classes == nil && opts.Calibrate:
		return option.Invalid("%s is for classes", option.Name("Calibrate"))
	}
	return way.Check(func(name string) bool {
		switch name {
		case "Offset":
			return p.HasOffset
		case "Expand": // characters come with the reading, and need no fit
			return t != nil && t.Request.IsNamed() && !slices.Equal(t.Request.Kinds, []string{feature.Characters})
		}
		return opts.has(name)
	})
}

func newJob(opts Options, p *problem.Problem, given, rows *block.Set) *Job {
	j := &Job{Options: opts, Problem: p, Rows: rows, given: given, weighted: problem.WeighClasses(rows, p.Classes, p.ClassWeights)}
	if traits := p.Loss.Traits(); !traits.Classes && traits.Link == loss.Identity {
		j.weighted = j.weighted.LessOffsets() // which rounds less than adding them to the scores would
	}
	if traits := p.Loss.Traits(); !traits.Classes && !math.IsInf(traits.MaxSlope, 1) && opts.Plan == nil {
		j.tails = findTails(j.weighted)
	}
	if j.classLabels = problem.ClassLabels(p.Classes, rows); p.Kernel != "" {
		j.machine = &machineFitter{}
	}
	if p.IsOneAgainstRest() {
		j.claim = claim{reservedBytes: j.WeightBytes(), sharers: min(j.Subproblems(), parallel.Threads(opts.Threads))}
	}
	return j
}

// On returns a new job with the same problem, for the same rows with other features. It leaves reservedBytes to others.
func (j *Job) On(given *block.Set, reservedBytes int64) *Job {
	other := newJob(j.Options, new(*j.Problem), given, withoutZeroWeights(given))
	if other.claim.reservedBytes += reservedBytes; other.Rows == j.Rows {
		other.machine = j.machine
	}
	return other
}

// Expanded returns a new job with the same problem, for the rows with another expansion.
func (j *Job) Expanded(x feature.Expansion) (*Job, error) {
	rows, err := Expand(j.given, x, block.Copying{Threads: parallel.Threads(j.Options.Threads)})
	if err != nil {
		return nil, err
	}
	if rows == j.given {
		return j.On(rows, 0), nil
	}
	return j.On(rows, j.given.HeapBytes()), nil
}

// Expand returns a table's rows with another expansion, or the same rows if there is nothing to change.
func Expand(rows *block.Set, x feature.Expansion, how block.Copying) (*block.Set, error) {
	r, err := rows.Schema().Expanding(x)
	if err != nil {
		return nil, err
	}
	return rows.Recode(r, how)
}

// Adapt returns the rows as they would have been read, had the reader known the options.
func Adapt(rows *block.Set, opts Options) (*block.Set, error) {
	if rows.Schema().IsOpen() {
		return nil, errors.New("these rows are from a stream, and are for a Learner")
	}
	if opts.NeedClasses() {
		rows = rows.AsClasses()
	}
	if !opts.NoIntercept {
		return rows, nil
	}
	r, err := rows.Schema().Uncentring()
	if err != nil {
		return nil, err
	}
	return rows.Recode(r, block.Copying{Threads: parallel.Threads(opts.Threads)})
}

func withoutZeroWeights(rows *block.Set) *block.Set {
	for _, b := range rows.All() {
		if slices.Contains(b.Weight, 0) {
			return rows.Filter(func(b *block.Block, i, _ int) bool { return b.WeightOf(i) > 0 })
		}
	}
	return rows
}

// Subproblems returns 1, unless each class is fitted against the rest.
func (j *Job) Subproblems() int {
	if j.Problem.IsOneAgainstRest() {
		return len(j.Problem.Classes)
	}
	return 1
}

// Given returns the rows, with those of weight 0.
func (j *Job) Given() *block.Set { return j.given }

// GivenRows counts the rows, including those of weight 0.
func (j *Job) GivenRows() int { return j.given.Rows() }

// WeightBytes returns the memory of two copies of the weights: the solver's results, and the model.
func (j *Job) WeightBytes() int64 {
	const bytesPerWeight = 2 * 8
	return bytesPerWeight * int64(j.Problem.DenseScores()) * int64(j.Rows.Schema().Len())
}

// ShareMemory tells the job how many jobs there are, the bytes that they keep between their fits, and how many are fitted at
// once.
func (j *Job) ShareMemory(jobs int, keptBytes int64, atOnce int) {
	j.claim.jobs = jobs
	j.claim.reservedBytes += keptBytes
	j.claim.sharers = max(1, j.claim.sharers) * atOnce
	j.claim.lasting = true
}

// FollowPaths makes each later fit start from the one before, and end with no proof. Its model
// is then only for scoring, until the next fit. Every fit must have a penalty.
func (j *Job) FollowPaths() {
	if j.isRough = true; !j.Problem.IsDense() {
		return
	}
	j.paths = make([]solver.Path, j.Subproblems())
	// What paths keep, every subproblem of every job has at once.
	all := max(1, j.claim.jobs) * j.Subproblems()
	p := j.subproblem(0)
	p.Budget.Sharers = all
	if j.weighted.Home().OnDisk() || p.AmpleBytes(p.Loss.Scores(), parallel.Threads(j.Options.Threads)) > p.Spare() {
		return
	}
	j.claim.sharers = all
	for k := range j.paths {
		j.paths[k].KeepsRows = true
	}
}

// Fit solves the problem at its present penalties.
func (j *Job) Fit(ctx context.Context) (*model.Model, error) {
	switch {
	case j.Problem.Kernel != "":
		return j.fitMachine(ctx)
	case j.Problem.ByLabel:
		return j.fitByLabel(ctx)
	}
	results, err := j.solveAll(ctx)
	if err != nil {
		return nil, err
	}
	return j.modelOf(results), nil
}

func (j *Job) modelOf(results []result) *model.Model {
	m := Assemble(j.Problem, j.Rows.Schema(), results)
	effect.ExtendCurves(m)
	m.Fit.Rows, m.Fit.Tolerance = j.GivenRows(), j.Options.Tolerance
	return m
}

// modelWithout returns a model with no weights, of results that have none.
func (j *Job) modelWithout(results []result) *model.Model {
	m := Assemble(j.Problem, j.Rows.Schema(), results)
	m.Fit.Rows, m.Fit.Tolerance, m.Histories = j.GivenRows(), j.Options.Tolerance, nil
	return m
}

// Infer returns the standard errors of the job's model, or nil if it is of a kind that has none.
func (j *Job) Infer(ctx context.Context, m *model.Model) (*model.Inference, error) {
	switch {
	case m.WhyNoInference() != "":
		return nil, nil
	case j.Options.Errors == spec.NoErrors:
		return &model.Inference{Void: "they were not asked for; fit again with robust or classical errors"}, nil
	case j.Problem.ClassWeights != nil:
		return &model.Inference{Void: "class weights make the loss no longer a likelihood"}, nil
	}
	return inference.Infer(ctx, m, j.subproblem(0).Source, j.Options.Errors == spec.Classical, parallel.Threads(j.Options.Threads))
}

// target returns the function that turns a label into a subproblem's y: the number itself,
// ±1 for one class against the others, or for a softmax the class's position.
func (j *Job) target(subproblem int) func(label float64) float64 {
	classes := j.Problem.Classes
	switch {
	case j.tails != nil:
		return j.tails.clip
	case classes == nil:
		return nil
	case j.Problem.IsSoftmax():
		classOf := problem.ClassOf(classes, j.Rows)
		return func(label float64) float64 { return float64(classOf(label)) }
	case j.Problem.ByLabel: // whose fits set their own
		return nil
	case len(classes) == 2:
		return against(j.classLabels[1])
	}
	return against(j.classLabels[subproblem])
}

// against returns the y that is +1 for one label and −1 for the rest.
func against(positive float64) func(label float64) float64 {
	signs := [2]float64{-1, 1}
	return func(label float64) float64 {
		side := 0 // an index, since a branch on labels cannot be predicted
		if label == positive {
			side = 1
		}
		return signs[side]
	}
}
