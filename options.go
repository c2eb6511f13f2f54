package descent

import (
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/spec"
)

// Options say what to fit. The zero value is a good choice. [spec.Options] describes the fields.
type Options spec.Options

// Check returns the error that Train would return for these options on any data.
func (o Options) Check() error { return o.resolved().Check() }

func (o Options) resolved() fitting.Options { return fitting.Resolve(spec.Options(o)) }

// L2 is the penalty λ/2·‖w‖². L2(0) is no penalty.
func L2(lambda float64) Penalty { return Penalty{Named: true, L2: lambda} }

// C is the L2 penalty as LIBLINEAR and scikit-learn spell it: λ = 1/(c·Σs).
// C(0) leaves only the intercept. With a hinge loss C(+Inf) is the hard margin.
func C(c float64) Penalty {
	c += 0 // which turns −0 into 0
	return Penalty{Named: true, PerRow: true, L2: 1 / c}
}

// L1 is the penalty λ₁·‖w‖₁, which makes many weights exactly 0.
func L1(lambda float64) Penalty { return Penalty{}.WithL1(lambda) }

// ErrOptions matches every error that options are to blame for, here and in package datafile.
var ErrOptions = errOptions

var errOptions = option.ErrInvalid
