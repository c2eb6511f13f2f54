package cli

import (
	"fmt"
	"io"
	"math"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/report/compare"
)

func compareCommand() *cobra.Command {
	var (
		path  string
		flags fitFlags
	)
	c := &cobra.Command{
		Use:   "compare DATA... -o PICTURE [flags]",
		Short: "Plot how fast each method nears the optimum, with its proven bound",
		Long: `Run gd, sgd at several batch sizes, asgd and auto on one problem. Plot their
distance from the certified optimum against passes and against seconds, as SVG
or PNG, and print where each ended.

The bounds of gd and sgd need either steps of 1/(λt) or a radius. Where such
steps do not apply, they run in the smallest ball that holds the optimum.`,
		Example: `  descent compare a9a -o a9a.svg
  descent compare a9a -o svm.png --loss hinge --l2 0.01 --no-intercept --epochs 100`,
		Args: arguments(1, -1),
		RunE: func(c *cobra.Command, paths []string) error {
			opts, err := flags.options()
			if err != nil {
				return err
			}
			steps, err := flags.steps.parse()
			if err != nil {
				return err
			}
			format := pictureFormat(path)
			switch {
			case c.Flags().Changed("solver"):
				return wrongCallf("compare runs every solver, so it would ignore --solver")
			case format == "":
				return wrongCallf("name a picture that ends in .svg or .png with -o")
			}
			opts.Solver = steps
			if err := opts.Check(); err != nil {
				return err
			}
			if err := checkOutput(c, path, paths); err != nil {
				return err
			}
			data, err := flags.data.read(c, paths, opts)
			if err != nil {
				return err
			}
			race, err := compare.Run(c.Context(), data, opts, steps)
			if err != nil {
				return err
			}
			title := fmt.Sprintf("%s: %s", text.Plain(filepath.Base(paths[0])), describeProblem(race.Optimum))
			if err := output(c, path, paths, func(w io.Writer) error { return race.Plot(w, format, title) }); err != nil {
				return err
			}
			return printRace(c, race)
		},
	}
	c.Flags().StringVarP(&path, "output", "o", "", "write the plot to `PICTURE`, an .svg or .png file")
	flags.register(c.Flags())
	flags.steps.register(c.Flags())
	c.Flags().Lookup("solver").Hidden = true
	c.Flags().Lookup("epochs").Usage = "give each method `E` passes (default 30)"
	c.Flags().Lookup("batch").Usage = "run sgd with batches of 1 and `b` (default: 1, 16 and 256)"
	return c
}

func printRace(c *cobra.Command, race *compare.Race) error {
	s := summary{"method\tpasses\tseconds\texcess\tproven bound"}
	for _, trace := range race.Traces {
		end := trace.End()
		bound := "none"
		if !math.IsInf(end.Bound, 1) {
			bound = fmt.Sprintf("%.2e", end.Bound)
		}
		if trace.Failure != nil {
			bound += "; " + trace.Failure.Error()
		}
		s.add(trace.Name, "%.1f\t%.3f\t%.2e\t%s", end.Passes, end.Seconds, end.Excess, bound)
	}
	s = append(s, "", fmt.Sprintf("The excess is over the optimum, %.9g.", race.Optimum.Objective))
	if race.Optimum.LowerBound == nil {
		s = append(s, "With no penalty that is a stationary point, not a certified one.")
	}
	if race.Radius > 0 {
		s = append(s, fmt.Sprintf("gd and sgd ran in the ball of radius %.4g.", race.Radius))
	}
	if race.Outside > 0 {
		s = append(s, fmt.Sprintf("The optimum lies outside it, which adds %.2e to their bounds.", race.Outside))
	}
	return s.print(c)
}
