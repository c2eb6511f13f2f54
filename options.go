package descent

import (
	"errors"
	"fmt"
	"math"

	"github.com/descent/descent/loss"
)

// DefaultTolerance is the tolerance of an Options that names none.
const DefaultTolerance = 1e-4

// Options say what to fit. The zero value is a good choice.
type Options struct {
	// Loss is logistic by default.
	Loss loss.Loss
	// Penalty is C(1) by default.
	Penalty Penalty
	// NoIntercept fixes b at 0.
	NoIntercept bool
	// Positive names the class that scores above 0 stand for. By default it is
	// the second of the two, sorted.
	Positive string

	// Tolerance bounds (objective − lower bound)/lower bound.
	Tolerance float64
	// Start is a model of the same schema and classes to start from. It changes
	// how soon the optimum is found, not what it is.
	Start *Model

	// The same data, options and processor give the same model, byte for byte.
	Seed uint64
	// Threads limits the threads to use; 0 means one for each processor.
	Threads int
	// Progress, if not nil, is called after every epoch, one call at a time.
	Progress func(Progress)
}

// Progress is where a fit stands.
type Progress struct {
	Solver string
	Passes float64
	// Gap is the relative duality gap: proven if Certified, else an estimate.
	Gap       float64
	Certified bool
}

// A Penalty says how large weights are held against a model.
type Penalty struct {
	named, perRow bool
	l2            float64 // λ, or λ·Σs if perRow
}

// L2 is the penalty λ/2·‖w‖². L2(0) is no penalty.
func L2(lambda float64) Penalty { return Penalty{named: true, l2: lambda} }

// C is the L2 penalty as LIBLINEAR and scikit-learn spell it: λ = 1/(c·Σs).
func C(c float64) Penalty { return Penalty{named: true, perRow: true, l2: 1 / c} }

// lambda returns λ for rows of a given total weight.
func (p Penalty) lambda(totalWeight float64) float64 {
	if !p.named {
		p = C(1)
	}
	if p.perRow {
		return p.l2 / totalWeight
	}
	return p.l2
}

// ErrOptions matches every error that options are to blame for, whatever the data.
var ErrOptions = errors.New("invalid options")

type optionsError string

func (e optionsError) Error() string      { return string(e) }
func (optionsError) Is(target error) bool { return target == ErrOptions }

func invalid(format string, args ...any) error { return optionsError(fmt.Sprintf(format, args...)) }

// Check returns the error that Train would return for these options on any data.
func (o Options) Check() error {
	switch {
	case !(o.Penalty.l2 >= 0) || math.IsInf(o.Penalty.l2, 0):
		return invalid("the penalty must be a finite number, not below 0")
	case !(o.Tolerance >= 0) || math.IsInf(o.Tolerance, 0):
		return invalid("the tolerance must be a number above 0, such as 1e-4")
	case o.Threads < 0:
		return invalid("the number of threads must not be negative")
	}
	return nil
}
