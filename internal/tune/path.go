package tune

import (
	"context"
	"errors"
	"math"

	"github.com/descent/descent/internal/fitting"
)

// A path is the penalties to try, from one that leaves the model nearly constant down
// to one that is as good as none.
type path struct {
	penalties []float64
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

func newPath(ctx context.Context, job *fitting.Job, ofL1 bool) (path, error) {
	l2Max, l1Max, err := job.LambdaMax(ctx)
	if err != nil {
		return path{}, err
	}
	if ofL1 {
		return geometricPath(l1Max, l1Max/l1Reach, l1End, l1StepsPerDecade)
	}
	usual := min(job.Problem.DefaultL2, l2Max/float64(job.GivenRows()))
	return geometricPath(l2Max/l2Offset, usual/l2Offset, l2End, l2StepsPerDecade)
}

func geometricPath(first, worthReaching, end, stepsPerDecade float64) (path, error) {
	if !(worthReaching > 0) || math.IsInf(first, 1) {
		return path{}, errors.New("no feature bears on the target, so there is no penalty to tune")
	}
	p := path{worthReaching: worthReaching}
	step := math.Pow(10, 1/stepsPerDecade)
	for lambda := first; lambda > end*worthReaching && len(p.penalties) < mostPenalties; lambda /= step {
		p.penalties = append(p.penalties, lambda)
	}
	return p, nil
}
