package solver

import (
	"errors"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/basis"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/lbfgs"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/persist"
	"github.com/descent/descent/internal/solver/round"
)

// A Remote is a problem with a smooth loss and a ridge penalty, whose rows are on a cluster.
// Its most used features come first.
type Remote struct {
	round.Ask
	L2, Tolerance float64
	// Round sums an answer over every shard.
	Round func(round.Ask) (*round.Sums, error)
	// Observe is as in Settings. A pass is a round.
	Observe func(Progress) error
}

// Solve minimises the problem, from w = 0 and some intercepts.
func (p Remote) Solve(intercepts []float64) (Result, error) {
	p.Dense = lbfgs.DenseFeatures(p.Shape)
	r := &remote{Remote: p, penalty: penalty.New(p.L2, 0), w: append(make([]float64, p.Features*p.Scores), intercepts...)}
	first, err := r.evaluate(slices.Clone(r.w), true)
	if err != nil {
		return Result{}, err
	}
	if !(first.Loss < math.Inf(1)) {
		return Result{}, errors.New("the loss is too large to compute; rescale the target")
	}
	r.units = objective.Units{Baseline: first.Loss}
	d := driver{
		site: r, units: r.units, settings: Settings{Tolerance: p.Tolerance, Observe: p.Observe},
		aim: p.Tolerance, floor: math.Inf(-1), origin: slices.Clone(r.w),
	}
	return d.run()
}

// remote is the site of rows on a cluster. It is also their certificate.Rows, at a = −ℓ′.
type remote struct {
	Remote
	penalty penalty.Penalty
	units   objective.Units
	w       []float64
	rounds  int
	failure error

	// last is the latest round of derivatives, and lastAsk what it answered.
	last    *round.Sums
	lastAsk round.Ask
	// certified is the round of the present certificate.
	certified *round.Sums
}

// exchange makes a round. It returns empty sums once a round has failed.
func (r *remote) exchange(ask round.Ask) *round.Sums {
	if r.failure == nil {
		var sums *round.Sums
		r.rounds++
		if sums, r.failure = r.Round(ask); r.failure == nil {
			return sums
		}
	}
	return &round.Sums{}
}

// evaluate returns the derivatives at some weights. It spares the round if the last one has them.
func (r *remote) evaluate(w []float64, curvature bool) (*round.Sums, error) {
	last := r.lastAsk
	if r.last == nil || !slices.Equal(last.Weights, w) || last.Double != r.Double || curvature && !last.Curvature {
		r.lastAsk = r.Ask
		r.lastAsk.Weights, r.lastAsk.Curvature = w, curvature
		r.last = r.exchange(r.lastAsk)
	}
	return r.last, r.failure
}

func (r *remote) start(int) (method.Method, error) {
	rounds := lbfgs.Rounds{Ask: r.Ask, Penalty: r.penalty, Make: r.evaluate}
	return rounds.Start(r.w, func(objective float64) float64 { return r.Tolerance * r.units.Scale(objective) })
}

func (r *remote) weights() []float64     { return r.w }
func (r *remote) passes() float64        { return float64(r.rounds) }
func (r *remote) err() error             { return r.failure }
func (r *remote) restart(double bool)    { r.Double = double }
func (r *remote) persist(*persist.Codec) {}

func (r *remote) value() float64 {
	sums, _ := r.evaluate(slices.Clone(r.w), false) // a failure is kept for err
	return sums.Loss + r.penalty.Value(r.Penalised(r.w))
}

func (r *remote) collinear() []int {
	sums, err := r.evaluate(slices.Clone(r.w), true)
	if err != nil {
		return nil
	}
	return basis.Collinear(kernel.PaddedMatrix(sums.Hessians[0], r.Dense+1, r.Dense+1), r.Intercept)
}

func (r *remote) certify(goalNear func(objective float64) float64) certificate.Certificate {
	return certificate.Certify(r, r.penalty, r.Penalised(r.w), goalNear)
}

func (r *remote) certificateRound(shrink float64) *round.Sums {
	here, _ := r.evaluate(slices.Clone(r.w), false) // a failure is kept for err
	ask := r.Ask
	ask.Weights, ask.Shrink, ask.Imbalance = r.w, shrink, here.Imbalance
	return r.exchange(ask)
}

// Sum makes the one round that has all of a certificate's sums.
func (r *remote) Sum() certificate.Sums {
	r.certified = r.certificateRound(1)
	_, v := r.Tighten()
	return certificate.Sums{Loss: r.certified.Loss, V: v}
}

func (r *remote) Dual(shrink float64) float64 {
	if shrink == 1 {
		return r.certified.Dual
	}
	return r.certificateRound(shrink).Dual
}

func (r *remote) RoughSlack(float64) float64 { return r.certified.Slack }

func (r *remote) Tighten() (slack float64, v penalty.Estimate) {
	return r.certified.Slack, penalty.Estimate{V: r.certified.Combination, Errors: r.certified.Errors}
}
