package spark

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// takesLoss reports whether a loss is smooth, with bounded curvature, as L-BFGS from a fixed
// start needs. It must also have no parameter, since a request carries only its name.
func takesLoss(l loss.Loss) bool {
	curvature := l.Traits().MaxCurvature
	return curvature > 0 && !math.IsInf(curvature, 1) && l.Profile().Parameter == nil
}

// LossNames returns the losses that Spark can fit.
func LossNames() (names []string) {
	for _, l := range loss.All() {
		if takesLoss(l) {
			names = append(names, l.Name())
		}
	}
	return names
}

func (job Job) options() fitting.Options { return fitting.Resolve(spec.Options(job.Fit)) }

// Check returns an error, which matches descent.ErrOptions, if Spark cannot heed the job's options.
func (job Job) Check() error {
	opts, reads := job.options(), map[string]bool{"Group": job.Read.Group != "", "Offset": job.Read.Offset != "", "Exposure": job.Read.Exposure != ""}
	if err := cmp.Or(opts.CheckFor(fitting.Spark), fitting.Spark.Check(func(name string) bool { return reads[name] })); err != nil {
		return err
	}
	switch {
	case opts.Loss != nil && !takesLoss(opts.Loss):
		return option.Invalid("the %s loss is not available on Spark; use %s", opts.Loss.Name(), strings.Join(LossNames(), ", "))

	case opts.Penalty.Named && opts.Penalty.L2 == 0:
		return option.Invalid("on Spark the L2 penalty must be above 0 and finite")
	}
	return job.Read.Check()
}

// fit poses the problem as a local run would, tells the workers how to parse their rows for it, and solves it.
func (d *driver) fit(ctx context.Context, c *census) (*model.Model, error) {
	opts := d.options()
	p, err := problem.New(opts.Options, problem.Source{Labels: &c.Labels, Coding: &d.setup.Coding})
	if err != nil {
		return nil, err
	}
	if p.IsOneAgainstRest() {
		return nil, fmt.Errorf("on Spark the %s loss is for two classes, and there are %d; use the logistic loss", p.Loss.Name(), len(p.Classes))
	}
	d.setup.Indices = c.indices()
	d.setup.Classes = p.Classes
	d.setup.ClassWeights = p.ClassWeights
	if err := d.share(ctx); err != nil {
		return nil, err
	}
	m, err := d.solve(ctx, p, feature.NewSchema(d.setup.Indices, d.setup.Coding), opts)
	if err != nil {
		return nil, err
	}
	m.Fit.Rows = c.Rows
	m.Fit.Tolerance = opts.Tolerance
	m.Fit.Solver = "l-bfgs on Spark"
	return m, nil
}
