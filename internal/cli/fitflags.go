package cli

import (
	"github.com/spf13/pflag"

	"github.com/descent/descent"
	"github.com/descent/descent/loss"
)

// fitFlags are the flags that say what to fit, and how.
type fitFlags struct {
	set   *pflag.FlagSet
	opts  descent.Options // those that flags fill directly
	loss  string
	l2, c float64
}

func (f *fitFlags) register(set *pflag.FlagSet) {
	f.set = set
	set.StringVar(&f.loss, "loss", "", "the `loss`: logistic (default), hinge or squared-hinge")
	set.Float64Var(&f.l2, "l2", 0, "the L2 penalty `λ` (default 1/rows)")
	set.Float64VarP(&f.c, "cost", "C", 0, "the same penalty as LIBLINEAR's `C`: λ = 1/(C·rows)")
	set.BoolVar(&f.opts.NoIntercept, "no-intercept", false, "fit no intercept")
	set.StringVar(&f.opts.Positive, "positive", "", "the positive `class` of two (default: the second, sorted)")
	set.Float64Var(&f.opts.Tolerance, "tol", descent.DefaultTolerance, "stop within this relative `gap` of the optimum")
	set.Uint64Var(&f.opts.Seed, "seed", 0, "seed the random order of rows with `n`")
	set.IntVar(&f.opts.Threads, "threads", 0, "use at most `n` threads (default: one for each processor)")
}

func (f *fitFlags) options() (opts descent.Options, err error) {
	opts = f.opts
	if f.set.Changed("loss") {
		if opts.Loss, err = loss.Parse(f.loss); err != nil {
			return opts, wrongCall{err}
		}
	}
	switch l2, c := f.set.Changed("l2"), f.set.Changed("cost"); {
	case l2 && c:
		return opts, wrongCallf("--l2 and -C are two spellings of one penalty; give only one")
	case l2:
		opts.Penalty = descent.L2(f.l2)
	case c:
		opts.Penalty = descent.C(f.c)
	}
	if opts.Tolerance == 0 {
		return opts, wrongCallf("--tol must be above 0, such as 1e-4")
	}
	return opts, opts.Check()
}
