package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/descent/descent"
	"github.com/descent/descent/internal/text"
)

// A summary is lines for a person to read, with tabs between their columns.
type summary []string

func (s *summary) add(name, format string, args ...any) {
	*s = append(*s, name+"\t"+fmt.Sprintf(format, args...))
}

func (s *summary) print(c *cobra.Command) error {
	w := tabwriter.NewWriter(c.OutOrStdout(), 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintln(w, strings.Join(*s, "\n")); err != nil {
		return err
	}
	return w.Flush()
}

func printJSON(c *cobra.Command, v any) error {
	e := json.NewEncoder(c.OutOrStdout())
	e.SetIndent("", "  ")
	return e.Encode(v)
}

func describeFit(fit descent.Fit) (s summary) {
	s.add("data", "%s, %s", text.Plural(fit.Rows, "row"), text.Plural(fit.Features, "feature"))
	s.add("task", "classify %s (positive) against %s", text.Plain(fit.Classes[1]), text.Plain(fit.Classes[0]))
	s.add("problem", "%s", describeProblem(fit))
	s.add("solver", "%s, %g passes", fit.Solver, fit.Passes)
	s.add("objective", "%.7g", fit.Objective)
	switch {
	case fit.LowerBound != nil && fit.Converged:
		s.add("lower bound", "%.7g: proven %s", *fit.LowerBound, shortfall(fit))
	case fit.LowerBound != nil:
		s.add("lower bound", "%.7g: proven only %s", *fit.LowerBound, shortfall(fit))
	case fit.Converged:
		s.add("lower bound", "none without a penalty; the fit is stationary")
	default:
		s.add("lower bound", "none without a penalty; the fit is not yet stationary")
	}
	if sv := fit.SupportVectors; sv != nil {
		s.add("support vectors", "%s on the margin, %s inside it", text.Count(sv.OnMargin), text.Count(sv.Inside))
	}
	return s
}

func describeProblem(fit descent.Fit) string {
	parts := []string{fit.Loss + " loss", "no penalty"}
	if fit.L2 > 0 {
		parts[1] = fmt.Sprintf("L2 penalty %.4g", fit.L2)
	}
	if !fit.HasIntercept {
		parts = append(parts, "no intercept")
	}
	return strings.Join(parts, ", ")
}

// shortfall says how far from the optimum a fit may be.
func shortfall(fit descent.Fit) string {
	if fit.LowerBound == nil {
		return "before it was stationary"
	}
	gap, bound := fit.Objective-*fit.LowerBound, *fit.LowerBound
	switch {
	case gap <= 1e-13*bound || gap == 0:
		return "optimal, to rounding"
	case gap < bound && (gap <= fit.Tolerance*bound || !fit.Converged):
		return fmt.Sprintf("within %.1e of the optimum, relatively", gap/bound)
	}
	return fmt.Sprintf("within %.1e of the optimum", gap)
}

func duration(seconds float64) string {
	if seconds < 1 {
		return fmt.Sprintf("%.0f ms", 1000*seconds)
	}
	return fmt.Sprintf("%.2f s", seconds)
}
