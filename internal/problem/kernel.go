package problem

import (
	"math"
	"strings"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// MaxKernelRows is the most that a kernel takes. Its work grows at least with their square, and beyond this is hours.
const MaxKernelRows = 500_000

const defaultDegree = 3 // as in LIBSVM

func (o Options) checkKernel() error {
	for _, setting := range []struct {
		name, kernels string
		isGiven       bool
	}{{"Gamma", "rbf or poly", o.Gamma != 0}, {"Degree", "poly", o.Degree != 0}, {"Coef0", "poly", o.Coef0 != 0}} {
		if setting.isGiven && (o.Kernel == "" || !strings.Contains(setting.kernels, string(o.Kernel))) {
			return option.Invalid("%s is for %s %s", option.Name(setting.name), option.Name("Kernel"), setting.kernels)
		}
	}
	_, hasTube := o.Loss.(loss.EpsilonInsensitive)
	switch {
	case o.Kernel == "":
	case o.Kernel != spec.RBF && o.Kernel != spec.Polynomial && o.Kernel != spec.Linear:
		return option.Invalid("%s must be %s, %s or %s; not %q", option.Name("Kernel"), spec.RBF, spec.Polynomial, spec.Linear, o.Kernel)
	case !IsSize(o.Gamma):
		return option.Invalid("%s must be a finite number above 0", option.Name("Gamma"))
	case o.Degree < 0 || o.Degree > model.MaxDegree:
		return option.Invalid("%s must be from 1 to %d", option.Name("Degree"), model.MaxDegree)
	case !IsSize(o.Coef0):
		return option.Invalid("%s must be finite and not negative, or else the problem is not convex", option.Name("Coef0"))
	case o.Loss != nil && o.Loss != loss.Hinge{} && o.Loss != loss.Absolute{} && !hasTube:
		return option.Invalid("%s is for the hinge and epsilon-insensitive losses, not %s", option.Name("Kernel"), o.Loss.Name())
	case o.Penalty.Named && o.Penalty.L1 == 0 && (o.Penalty.L2 == 0 || o.IsConstant()):
		return option.Invalid("with a %s, %s must be above 0 and below infinity", option.Name("Kernel"), option.Name("C"))
	}
	return nil
}

func (p *Problem) setKernel(opts Options, s Source) error {
	switch p.Kernel, p.Gamma = opts.Kernel, opts.Gamma; {
	case p.Kernel == "":
	case s.Labels.Rows > MaxKernelRows:
		return option.Errorf("a %s takes at most %s rows, and there are %s.\nUse a sample, or %s with no kernel, which adds curves and pairs to a table",
			option.Name("Kernel"), text.Count(MaxKernelRows), text.Count(s.Labels.Rows), option.Name("Tune"))
	case s.Whole != nil:
		p.Gamma = s.Whole.Gamma
	case p.Gamma == 0 && p.Kernel != spec.Linear:
		p.Gamma = s.defaultGamma()
	}
	return nil
}

// defaultGamma returns 1/(features × the variance of all their values), as scikit-learn has it. Rows count by their weights.
func (s Source) defaultGamma() float64 {
	features := float64(s.Rows.Schema().Len())
	if !s.Coding.IsNamed() && s.Coding.HashBits == 0 {
		_, columns := s.Rows.Schema().MatrixColumns()
		features = float64(columns)
	}
	meanOf := func(f func(x float64) float64) (mean float64) {
		for _, b := range s.Rows.All() {
			for exact, i := b.Double(), 0; i < b.Len(); i++ {
				x := exact.Row(i)
				sum := (features - float64(x.Len())) * f(0)
				for k := range x.Len() {
					_, value := x.Entry(k)
					sum += f(value)
				}
				mean += b.WeightOf(i) / s.Labels.Weight * sum / features
			}
		}
		return mean
	}
	const rounding = 1e-10 // of the mean, at the most rows
	mean := meanOf(func(x float64) float64 { return x })
	variance := meanOf(func(x float64) float64 { return (x - mean) * (x - mean) })
	if gamma := 1 / features / variance; gamma > 0 && IsSize(gamma) && math.Sqrt(variance) > rounding*math.Abs(mean) {
		return gamma
	}
	return 1
}
