package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/descent/descent"
	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/base/text"
)

type planFlags struct {
	radius, lipschitz, epsilon float64
	asJSON                     bool
	fit                        fitFlags
}

func planCommand() *cobra.Command {
	var f planFlags
	c := &cobra.Command{
		Use:   "plan [DATA] --radius B [--lipschitz ρ] --epsilon ε [flags]",
		Short: "Work out the steps that gradient descent or SGD needs",
		Long: `Work out how many steps, or fresh samples, bring gradient descent or SGD within ε
of the best model in a ball of radius B, and the size of those steps. Given data
and a loss, it finds ρ and suggests a batch size.`,
		Example: `  descent plan --radius 10 --lipschitz 2 --epsilon 0.01
  descent plan a9a --loss hinge --radius 5 --epsilon 0.01`,
		Args: arguments(0, 1),
		RunE: func(c *cobra.Command, paths []string) error {
			plan, err := f.plan(c, paths)
			if err != nil {
				return err
			}
			if f.asJSON {
				return printJSON(c, plan)
			}
			var s summary
			s.add("steps", "%s, or as many fresh samples", text.Count(plan.Steps))
			s.add("step", "%.6g", plan.Step)
			s.add("lipschitz", "%.6g", plan.Lipschitz)
			if plan.Batch > 0 {
				s.add("batch", "%s, the gradient noise scale at w = 0", text.Count(plan.Batch))
			}
			return s.print(c)
		},
	}
	c.Flags().Float64Var(&f.radius, "radius", 0, "the radius `B` of the ball")
	c.Flags().Float64Var(&f.lipschitz, "lipschitz", 0, "the length `ρ` of the longest subgradient (default: from the data)")
	c.Flags().Float64Var(&f.epsilon, "epsilon", 0, "the excess `ε` to reach")
	c.Flags().BoolVar(&f.asJSON, "json", false, "print as JSON")
	problem := pflag.NewFlagSet("", pflag.ContinueOnError)
	problem.SortFlags = false
	f.fit.register(problem)
	problem.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"tol", "seed", "l1", "kernel", "gamma", "degree", "coef0", "labels"}, flag.Name) {
			c.Flags().AddFlag(flag)
		}
	})
	return c
}

func (f *planFlags) plan(c *cobra.Command, paths []string) (plan descent.Plan, err error) {
	if !(f.radius > 0 && f.epsilon > 0) {
		return plan, wrongCallf("give a --radius and an --epsilon above 0")
	}
	switch given := c.Flags().Changed("lipschitz"); {
	case len(paths) > 0:
		if plan, err = f.measure(c, paths); err != nil || !given {
			return plan, err
		}
	case !given:
		return plan, wrongCallf("give --lipschitz, or data to find it from")
	default:
		f.fit.set.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				err = wrongCallf("--%s would be ignored without data", flag.Name)
			}
		})
		if err != nil {
			return plan, err
		}
	}
	if plan.Steps, err = convex.StepsFor(f.radius, f.lipschitz, f.epsilon); err != nil {
		return plan, wrongCallf("%w", err)
	}
	plan.Lipschitz, plan.Step = f.lipschitz, convex.BestStep(f.radius, f.lipschitz, plan.Steps)
	return plan, nil
}

func (f *planFlags) measure(c *cobra.Command, paths []string) (descent.Plan, error) {
	opts, err := f.fit.options()
	if err != nil {
		return descent.Plan{}, err
	}
	data, err := f.fit.data.read(c, paths, opts)
	if err != nil {
		return descent.Plan{}, err
	}
	return descent.PlanSteps(c.Context(), data, opts, f.radius, f.epsilon)
}
