// Package method is the contract between the solver's driver and its methods.
//
// A method improves a point, one epoch at a time. The driver decides when to stop, and
// certifies the point itself, so a method's own opinion affects only how soon that is.
package method

import (
	"errors"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/persist"
	"github.com/descent/descent/spec"
)

// A Method minimises an objective.
type Method interface {
	// Name returns what the summary calls it.
	Name() string
	// Epoch improves the point.
	Epoch() (Forecast, error)
	// Continue tells the method that a certificate found the gap still too wide. The method
	// returns false to hand the point over to the next one that was chosen.
	Continue(c certificate.Certificate) bool
	// Persist saves or restores all that the method carries from one epoch to the next, so
	// that a resumed run ends with the same bytes.
	Persist(c *persist.Codec)
}

// A Starter starts a method at the setup's point. It fails if the method does not fit in memory.
type Starter func(Setup) (Method, error)

// A Setup is what a method works on.
type Setup struct {
	*objective.Objective
	*Point
	// Tolerance is the relative gap to aim for.
	Tolerance float64
	Seed      uint64
	// Warm says that the point is not the usual start, but is from a nearby problem or another method.
	Warm bool
	// Rough says that the solution is only a stage on the way, and will not have to be proven.
	Rough bool
	// Memo, if not nil, is shared by the fits of one path: the same rows and loss, with other penalties.
	Memo *Memo
}

// Goal returns the gap to aim for near a given objective.
func (s Setup) Goal(objective float64) float64 { return s.Tolerance * s.Scale(objective) }

// IsPerfect reports whether an objective is within the goal of the least that any fit could have.
func (s Setup) IsPerfect(objective float64) bool { return objective-s.Least <= s.Goal(s.Least) }

// Abandons reports whether a warm start, whose objective is given, is worse than none.
func (s Setup) Abandons(objective float64) bool {
	return s.Warm && !(objective <= s.Baseline+s.Goal(s.Baseline))
}

// Cold moves the weights to the usual start, and returns the setup for that.
func (s Setup) Cold() Setup {
	s.SetToStart(s.Weights)
	s.Warm = false
	return s
}

// A Point is weights and a dual point. Methods change their contents, but never replace them.
type Point struct {
	Weights []float64
	Alpha   matrix.PerRow
	// Scores are those of the weights just after a certificate. Otherwise they are scratch space.
	Scores matrix.PerRow
}

// NewPoint returns the usual start.
func NewPoint(o *objective.Objective) *Point {
	p := &Point{Weights: o.X.NewWeights(), Alpha: o.X.NewPerRow(o.X.Scores), Scores: o.X.NewPerRow(o.X.Scores)}
	o.SetToStart(p.Weights)
	return p
}

// DriverVectors is how many vectors of weights the driver keeps for a method that has no use for Keep.
const DriverVectors = 2

// A Forecast is what a method thinks of its own progress.
type Forecast struct {
	// Gap estimates the duality gap. Check says that a certificate is now worth its pass.
	Gap   float64
	Check bool
	// Decrease is how far the epoch lowered the objective, if the method descends and knows.
	Decrease float64
	// Keep asks for a copy of the point if it is the best so far, since the method may stall at a worse one.
	Keep bool
	// Ended says that the method can go no further.
	Ended bool

	// Stationary stands in for a certificate where there is no penalty. Receding then says
	// that some weights could grow for ever and go on lowering the objective.
	Stationary, Receding bool

	// Schedule is set by a method that takes a set number of steps, whatever the gap.
	Schedule *Schedule
	// Postpone asks that there be no certificate yet, since it would end the fit a step too soon.
	Postpone bool
}

// A Schedule is how far a set number of steps has come.
type Schedule struct {
	// Passes counts the epochs, and Done is the share of the steps taken.
	Passes, Done float64
	// Guarantee bounds the present excess over the optimum. It is +Inf if nothing does.
	Guarantee float64
	// Publish sets the point's weights to the result so far.
	Publish func()
	// Run is set after the last step.
	Run *spec.Run
}

// ErrSeparable says that an unpenalised loss falls for ever as the weights grow.
var ErrSeparable = errors.New("the classes are separable, so with no penalty no finite optimum exists")

// StationaryShare is the share of the goal that a step's decrement must be under, where the penalty gives no bound.
const StationaryShare = 1e-3
