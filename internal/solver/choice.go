package solver

import (
	"github.com/descent/descent/internal/solver/cg"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/interior"
	"github.com/descent/descent/internal/solver/lbfgs"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/newton"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/proximal"
	"github.com/descent/descent/internal/solver/sdca"
	"github.com/descent/descent/internal/solver/workingset"
	"github.com/descent/descent/loss"
)

// This file chooses the methods, from the shape of the problem and estimates of work.

const (
	// smallCost is the work of a few milliseconds.
	smallCost = 3e6
	// tallRatio is the least number of rows for each feature at which dual ascent's estimate holds. With fewer it is far
	// quicker than that says.
	tallRatio = 4
	// wideRatio is the number of features for each row beyond which most weights of a sparse model are 0.
	wideRatio = 2
	// If Newton's method does not fit in memory, it must be this much sooner to be worth asking for more.
	worthMoreMemory = 30
)

func isSmall(o *objective.Objective) bool { return o.X.CanHoldHessians() && newton.Cost(o) < smallCost }

// choose returns the methods to use. Each runs until it ends or hands over to the next.
func choose(o *objective.Objective, s Settings) []method.Starter {
	switch {
	case s.only != nil:
		return []method.Starter{s.only}
	case s.Plan != nil:
		return []method.Starter{s.Plan.Start}
	case !o.Penalty.IsSmooth() && !datafit.IsKinked(o.Loss) && workingset.Suits(o.X):
		return []method.Starter{proximal.ByFields(chooseForSparsity(o)), chooseForSparsity(o)}
	case !o.Penalty.IsSmooth():
		return []method.Starter{chooseForSparsity(o)}
	case lbfgs.Suits(o):
		return []method.Starter{lbfgs.Starter(newton.Cost(o)), newton.Start}
	case suitsNewton(o, s.rough):
		return []method.Starter{newton.Start}
	}
	rival := newton.Cost(o)
	if !o.X.IsRoomy() {
		rival *= worthMoreMemory
	}
	return []method.Starter{sdca.Starter(rival), newton.Start}
}

// startsInDual reports whether the first method is dual ascent, which needs a dual point to start warm.
func startsInDual(o *objective.Objective) bool {
	return o.Penalty.IsSmooth() && !lbfgs.Suits(o) && !suitsNewton(o, false)
}

// suitsNewton chooses between dual ascent, whose epochs are cheap but many if the problem
// is badly conditioned, and Newton's method, which hardly feels the conditioning.
func suitsNewton(o *objective.Objective, isRough bool) bool {
	x := o.X
	if o.Penalty.L2 == 0 || x.Features == 0 || isSmall(o) || x.HasOffsets() { // dual ascent's steps know none
		return true
	}
	if isRough && o.Loss.Scalar() == (loss.Squared{}) {
		return x.IsRoomy() && x.Rows > x.Features && sdca.Cost(o) > newton.RoughShare*newton.Cost(o)
	}
	return x.IsRoomy() && x.Rows > tallRatio*x.Features && sdca.Cost(o) > newton.Cost(o)
}

// chooseForSparsity returns the method for a penalty with a kink.
func chooseForSparsity(o *objective.Objective) method.Starter {
	x, kinked := o.X, datafit.IsKinked(o.Loss)
	switch {
	case o.Penalty.L1 == 0 && !kinked: // signs alone leave too many weights nonzero for working sets
		return proximal.Start
	case kinked && (o.Penalty.L1 == 0 || cg.SuitsRowSpace(o)):
		return interior.Start
	// An interior point method starts afresh on each working set. That pays only if few of the
	// features can be nonzero, or they are too many to factor.
	case kinked && workingset.Suits(x) && (x.Features > wideRatio*x.Rows || !x.CanHoldHessians()):
		return workingset.Starter(interior.Start, workingset.Afresh)
	case kinked:
		return interior.Start
	case workingset.Suits(x):
		return workingset.Starter(proximal.Start, workingset.Warm)
	}
	return proximal.Start
}
