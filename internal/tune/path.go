package tune

import (
	"cmp"
	"context"
	"math"

	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/problem"
)

// A path is the penalties to try, from one that leaves the model nearly constant down
// to one that is as good as none.
type path struct {
	penalties []float64
	// The folds are fitted at one penalty in stride. At the others their weights are interpolated, which for the lasso is nearly exact.
	stride int
	// worthReaching is a penalty to go down to even if the curve is flat, since features
	// of unlike sizes cause flat stretches with more to gain beyond them.
	worthReaching float64
}

const (
	// The steps are as coarse as the held-out loss allows. It changes faster with an
	// L1 penalty, which also adds features as it falls.
	l2StepsPerDecade = 2
	l1StepsPerDecade = 4
	// An L2 path is offset by about one step: it starts that far below λmax, where the
	// model is still nearly constant, and reaches that far below the default penalty.
	l2Offset = 3
	// An L1 path reaches λmax over l1Reach, as glmnet's does for wide data.
	l1Reach = 100
	// A path ends at this share of the penalty that is worth reaching.
	l2End = 1e-5
	l1End = 1e-3
	// mostPenalties bounds the work when the features' sizes span many decades.
	mostPenalties = 80
)

func newPath(ctx context.Context, job *fitting.Job, l1Ratio float64) (path, error) {
	if l1Ratio > 0 {
		grid, err := job.Grid(ctx, l1Ratio)
		p := path{worthReaching: grid.At(0) / l1Reach, stride: int(grid.PerDecade() / l1StepsPerDecade)}
		for k := 0; err == nil && (grid.At(k) > l1End*p.worthReaching || (k-1)%p.stride != 0); k++ {
			p.penalties = append(p.penalties, grid.At(k))
		}
		return p, err
	}
	if !job.Problem.IsDense() {
		return pathAboutDefault(job.Problem), nil
	}
	l2Max, _, err := job.LambdaMax(ctx)
	p := path{worthReaching: min(job.Problem.DefaultL2, l2Max/float64(job.GivenRows())) / l2Offset, stride: 1}
	if err != nil || !(p.worthReaching > 0) || math.IsInf(l2Max, 1) {
		return p, cmp.Or(err, fitting.ErrNothingToPenalise)
	}
	step := math.Pow(10, 1.0/l2StepsPerDecade)
	for lambda := l2Max / l2Offset; lambda > l2End*p.worthReaching && len(p.penalties) < mostPenalties; lambda /= step {
		p.penalties = append(p.penalties, lambda)
	}
	return p, nil
}

// pathAboutDefault is for a kernel, whose values are near 1, and for many labels, whose rows mostly are. Their best C is
// seldom far from 1, and a large one is slow.
func pathAboutDefault(p *problem.Problem) path {
	const leastC, mostForLabels, mostForKernel = 0.1, 100, 1e4
	about, mostC := path{worthReaching: p.DefaultL2, stride: 1}, mostForKernel
	if p.ByLabel {
		mostC = mostForLabels
	}
	for step := 0.0; leastC*math.Pow(10, step/l2StepsPerDecade) <= mostC; step++ {
		about.penalties = append(about.penalties, p.DefaultL2/leastC/math.Pow(10, step/l2StepsPerDecade))
	}
	return about
}
