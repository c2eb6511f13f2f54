package cli

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/descent/descent"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// fitFlags are the flags that say what to fit, and how.
type fitFlags struct {
	set                   *pflag.FlagSet
	opts                  descent.Options // those that flags fill directly
	loss                  string
	parameters            map[string]*float64 // of the losses, by name
	l2, c, l1             float64
	threshold             float64
	classWeights, factors []string
	// way is that of training, unless the solver decides it.
	way   fitting.Way
	steps stepFlags
	data  readFlags
}

func (f *fitFlags) register(set *pflag.FlagSet) {
	f.set = set
	f.data.registerTraining(set)
	set.StringVar((*string)(&f.opts.Task), "task", "", "the `task`: classify or regress (default: by the labels)")
	f.registerLosses(set)
	set.StringVar((*string)(&f.opts.Kernel), "kernel", "", "fit a support vector machine with this `kernel`: rbf, poly or linear")
	set.Float64Var(&f.opts.Gamma, "gamma", 0, "the kernel's `γ` (default: 1/(features × their variance))")
	set.IntVar(&f.opts.Degree, "degree", 0, "the `d` of the kernel poly, which is (γ·x·z + c)^d (default 3)")
	set.Float64Var(&f.opts.Coef0, "coef0", 0, "the `c` of the kernel poly")
	set.Float64Var(&f.l2, "l2", 0, "the L2 penalty `λ` (default for classes: 1/rows)")
	set.Float64VarP(&f.c, "cost", "C", 0, "the same penalty as LIBLINEAR's `C`: λ = 1/(C·rows); may be 0 or inf")
	set.Float64Var(&f.l1, "l1", 0, "the L1 penalty `λ₁`, which makes weights exactly 0")
	set.StringSliceVar(&f.factors, "penalty-factor", nil, "multiply the penalty on some columns, as `column=factor` pairs; 0 leaves one free")
	set.BoolVar(&f.opts.NoIntercept, "no-intercept", false, "fit no intercept")
	set.StringArrayVar(&f.opts.Increasing, "increasing", nil, "the prediction may only rise with these `columns`, with commas between")
	set.StringArrayVar(&f.opts.Decreasing, "decreasing", nil, "the prediction may only fall with these `columns`")
	set.BoolVar(&f.opts.NonNegative, "nonnegative", false, "keep every weight at 0 or above")
	set.StringVar(&f.opts.Positive, "positive", "", "the positive `class` of two (default: the second, sorted; for F1, the rarer)")
	set.StringSliceVar(&f.classWeights, "class-weight", nil, "balanced, or `class=weight` pairs with commas between")
	set.Float64Var(&f.threshold, "threshold", 0, thresholdUsage)
	set.Float64Var(&f.opts.Tolerance, "tol", descent.DefaultTolerance, "stop within this relative `gap` of the optimum")
	set.Uint64Var(&f.opts.Seed, "seed", 0, "seed the random order of rows with `n`")
	set.IntVar(&f.opts.Threads, "threads", 0, "use at most `n` threads (default: one for each processor)")
}

func (f *fitFlags) registerErrors(set *pflag.FlagSet) {
	set.StringVar((*string)(&f.opts.Errors), "errors", "", "the `kind` of standard errors under --l2 0: robust (default), classical as in R's glm, or none")
}

func (f *fitFlags) registerHalfLife(set *pflag.FlagSet) {
	set.Float64Var(&f.opts.HalfLife, "half-life", 0, "a row counts half after this many more `rows`, or with inf never\n(default: forget when the rows change)")
}

// registerLosses adds --loss, and a flag for each parameter that a loss has.
func (f *fitFlags) registerLosses(set *pflag.FlagSet) {
	var forClasses, forNumbers []string
	for _, l := range loss.All() {
		if l.Traits().Classes {
			forClasses = append(forClasses, l.Name())
		} else {
			forNumbers = append(forNumbers, l.Name())
		}
	}
	set.StringVar(&f.loss, "loss", "", "the `loss`: for classes, "+listLosses(forClasses)+";\nfor numbers, "+listLosses(forNumbers))
	f.parameters = map[string]*float64{}
	for _, l := range loss.All() {
		if p := l.Profile().Parameter; p != nil {
			f.parameters[p.Name] = set.Float64(p.Name, 0, p.Help)
		}
	}
}

// listLosses lists the losses of one task, of which the first is the default.
func listLosses(names []string) string {
	const namesOnALine = 4
	list := names[0] + " (default)"
	for k := 1; k < len(names); k++ {
		switch {
		case k == len(names)-1:
			list += " or "
		case k%namesOnALine == 0:
			list += ",\n"
		default:
			list += ", "
		}
		list += names[k]
	}
	return list
}

func (f *fitFlags) options() (opts descent.Options, err error) {
	opts = f.opts
	if opts.Loss, err = f.parseLoss(); err != nil {
		return opts, err
	}
	switch l2, c := f.set.Changed("l2"), f.set.Changed("cost"); {
	case l2 && c:
		return opts, wrongCallf("%s and %s are two spellings of one penalty; give only one", option.Name("L2"), option.Name("C"))
	case l2:
		opts.Penalty = descent.L2(f.l2)
	case c:
		opts.Penalty = descent.C(f.c)
	}
	if f.set.Changed("l1") {
		opts.Penalty = opts.Penalty.WithL1(f.l1)
	}
	if f.set.Changed("threshold") {
		opts.Threshold = &f.threshold
	}
	if f.set.Changed("half-life") && opts.HalfLife == 0 { // which the library would take for the default
		opts.HalfLife = math.NaN()
	}
	for flag, isZero := range map[string]bool{"gamma": opts.Gamma == 0, "degree": opts.Degree == 0} {
		if isZero && f.set.Changed(flag) {
			return opts, wrongCallf("%s must be above 0", option.OfFlag(flag))
		}
	}
	if opts.Tolerance == 0 {
		return opts, wrongCallf("%s must be above 0, such as 1e-4", option.Name("Tolerance"))
	}
	weights := slices.DeleteFunc(slices.Clone(f.classWeights), func(pair string) bool { return pair == "balanced" })
	opts.Balanced = len(weights) < len(f.classWeights)
	if opts.ClassWeights, err = parsePairs("ClassWeights", weights, "spam=5,ham=1, or balanced"); err != nil {
		return opts, err
	}
	if opts.PenaltyFactors, err = parsePairs("PenaltyFactors", f.factors, "age=0,income=2"); err != nil {
		return opts, err
	}
	return opts, f.check(opts)
}

func (f *fitFlags) check(opts descent.Options) error {
	if f.way != 0 {
		return fitting.Resolve(spec.Options(opts)).CheckFor(f.way)
	}
	return opts.Check()
}

// withSolver is options for a command that also has the step flags.
func (f *fitFlags) withSolver() (descent.Options, error) {
	opts, err := f.options()
	if err != nil {
		return opts, err
	}
	if opts.Solver, err = f.steps.solver(); err != nil {
		return opts, err
	}
	return opts, f.check(opts)
}

func (f *fitFlags) parseLoss() (l loss.Loss, err error) {
	if f.set.Changed("loss") {
		if l, err = loss.Parse(f.loss); err != nil {
			return nil, wrongCallf("%w", err)
		}
	}
	for _, owner := range loss.All() {
		p := owner.Profile().Parameter
		if p == nil || !f.set.Changed(p.Name) {
			continue
		}
		switch value := *f.parameters[p.Name]; {
		case f.loss != owner.Name() && (f.loss != "" || f.opts.Kernel == "" || p.Name != "tube"):
			return nil, wrongCallf("%s is for %s %s", option.OfFlag(p.Name), option.Name("Loss"), owner.Name())
		case value == 0 && p.AtZero != nil:
			l = p.AtZero
		case value == 0: // which the library would take for the default
			return nil, wrongCallf("%s must be above %v", option.OfFlag(p.Name), p.Above)
		default:
			l = p.With(value)
		}
	}
	return l, nil
}

// parsePairs reads the values of an option that gives numbers to names. It returns nil for none.
func parsePairs(name string, pairs []string, example string) (map[string]float64, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	numbers := map[string]float64{}
	for _, pair := range pairs {
		at := strings.LastIndexAny(pair, "=:")
		number, err := strconv.ParseFloat(strings.TrimSpace(pair[at+1:]), 64)
		if at < 0 || err != nil {
			return nil, wrongCallf("%s takes pairs such as %s; not %q", option.Name(name), example, pair)
		}
		key := strings.TrimSpace(pair[:at])
		if _, twice := numbers[key]; twice {
			return nil, wrongCallf("%s names %q twice", option.Name(name), key)
		}
		numbers[key] = number
	}
	return numbers, nil
}
