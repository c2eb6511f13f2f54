package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/descent/descent"
	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/base/option"
)

// stepFlags choose a gradient method and its steps.
type stepFlags struct {
	set                     *pflag.FlagSet
	name, average, sampling string
	sgd                     descent.SGD // the fields that flags fill directly
	step                    float64
	decay                   bool
}

func (f *stepFlags) register(set *pflag.FlagSet) {
	f.set = set
	set.StringVar(&f.name, "solver", "auto", "the `method`: auto, gd, sgd or asgd")
	set.IntVar(&f.sgd.Steps, "steps", 0, "gd, sgd, asgd: take `T` steps (default for gd: 1000)")
	set.IntVar(&f.sgd.Epochs, "epochs", 0, "gd, sgd, asgd: take steps for `E` passes (default for sgd and asgd: 20)")
	set.IntVar(&f.sgd.Batch, "batch", 0, "sgd: average `b` rows in each step (default 1)")
	set.Float64Var(&f.sgd.Radius, "radius", 0, "gd, sgd: stay in the ball of radius `B`, with steps of B/(ρ√T)")
	set.Float64Var(&f.step, "step", 0, "gd, sgd: take steps of size `η` (default: from the data)")
	set.BoolVar(&f.decay, "decay", false, "gd, sgd: make step t of size η/√t")
	set.StringVar(&f.average, "average", "mean", "gd, sgd: the `result`: mean, tail or last")
	set.StringVar(&f.sampling, "sampling", "replace", "sgd: `how` to draw rows: replace, shuffle or once")
}

// usedBy lists the flags that only some solvers heed.
var usedBy = map[string][]string{
	"steps":    {"gd", "sgd", "asgd"},
	"epochs":   {"gd", "sgd", "asgd"},
	"radius":   {"gd", "sgd"},
	"step":     {"gd", "sgd"},
	"decay":    {"gd", "sgd"},
	"average":  {"gd", "sgd"},
	"batch":    {"sgd"},
	"sampling": {"sgd"},
}

func (f *stepFlags) solver() (descent.Solver, error) {
	s, err := f.parse()
	if err != nil {
		return nil, err
	}
	gd := descent.GD{Steps: s.Steps + s.Epochs, Radius: s.Radius, Step: s.Step, Average: s.Average}
	solver, err := choose("solver", f.name, map[string]descent.Solver{
		"auto": nil, "gd": gd, "sgd": s, "asgd": descent.ASGD{Steps: s.Steps, Epochs: s.Epochs},
	})
	if err != nil {
		return nil, err
	}
	for _, flag := range slices.Sorted(maps.Keys(usedBy)) {
		if f.set.Changed(flag) && !slices.Contains(usedBy[flag], f.name) {
			return nil, wrongCallf("%s %s would ignore %s, which is for %s", option.Name("Solver"), f.name, option.OfFlag(flag), strings.Join(usedBy[flag], " or "))
		}
	}
	return solver, nil
}

func (f *stepFlags) parse() (s descent.SGD, err error) {
	s = f.sgd
	for _, size := range []struct {
		flag  string
		value float64
	}{{"steps", float64(s.Steps)}, {"epochs", float64(s.Epochs)}, {"batch", float64(s.Batch)}, {"radius", s.Radius}, {"step", f.step}} {
		if f.set.Changed(size.flag) && !(size.value > 0) {
			return s, wrongCallf("%s must be above 0", option.OfFlag(size.flag))
		}
	}
	switch {
	case s.Steps > 0 && s.Epochs > 0:
		return s, wrongCallf("give %s or %s, not both", option.Name("Steps"), option.Name("Epochs"))
	case f.decay && f.step == 0:
		return s, wrongCallf("%s needs a first %s", option.Name("Decay"), option.Name("Step"))
	case f.decay:
		s.Step = convex.InverseSqrt(f.step)
	case f.step > 0:
		s.Step = convex.Constant(f.step)
	}
	s.Average, err = choose("average", f.average, map[string]convex.Average{"mean": convex.Mean, "tail": convex.TailMean, "last": convex.Last})
	if err != nil {
		return s, err
	}
	s.Sampling, err = choose("sampling", f.sampling, map[string]descent.Sampling{
		"replace": descent.WithReplacement, "shuffle": descent.Shuffled, "once": descent.Once,
	})
	return s, err
}

func choose[T any](flag, name string, choices map[string]T) (T, error) {
	choice, known := choices[name]
	if !known {
		return choice, wrongCallf("%s must be one of %s; not %q", option.OfFlag(flag), strings.Join(slices.Sorted(maps.Keys(choices)), ", "), name)
	}
	return choice, nil
}
