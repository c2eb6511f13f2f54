package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/descent/descent"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// A summary is lines for a person to read, with tabs between their columns.
type summary []string

func (s *summary) add(name, format string, args ...any) {
	*s = append(*s, name+"\t"+fmt.Sprintf(format, args...))
}

func (s summary) print(c *cobra.Command) error { return s.write(c.OutOrStdout()) }

func (s summary) write(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintln(w, text.Harmless(strings.Join(s, "\n"))); err != nil {
		return err
	}
	return w.Flush()
}

// printJSON prints one object, with the keys of all its parts.
func printJSON(c *cobra.Command, parts ...any) error {
	var members [][]byte
	for _, part := range parts {
		object, err := json.Marshal(part)
		if err != nil {
			return err
		}
		members = append(members, object[1:len(object)-1])
	}
	e := json.NewEncoder(shownAsText(c.OutOrStdout()))
	e.SetIndent("", "  ")
	return e.Encode(json.RawMessage(slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))))
}

// describeModel says what became of the columns, how any penalty was chosen, and how the fit went.
func describeModel(m *descent.Model) summary {
	fit := m.Fit()
	return slices.Concat(describeColumns(model.Of(m).Schema.Coding()), describeExpansions(fit.Tuning), describeCurve(fit.Tuning), describeFit(fit))
}

func describeFit(fit descent.Fit) (s summary) {
	s.add("data", "%s, %s", text.Plural(fit.Rows, "row"), text.Plural(fit.Features, "feature"))
	s.add("task", "%s", describeTask(fit))
	if fit.AbsentClasses != nil {
		s.add("absent classes", "%s: kept from the start, and never predicted", text.LongList(fit.AbsentClasses))
	}
	s.add("problem", "%s", describeProblem(fit))
	if fit.Kernel != "" {
		s.add("kernel", "%s", describeKernel(fit))
	}
	var factors []string
	for _, name := range slices.Sorted(maps.Keys(fit.PenaltyFactors)) {
		factors = append(factors, fmt.Sprintf("%s=%g", name, fit.PenaltyFactors[name]))
	}
	if factors != nil {
		s.add("factors", "%s", text.LongList(factors))
	}
	if fit.Increasing != nil {
		s.add("increasing", "%s", text.LongList(fit.Increasing))
	}
	if fit.Decreasing != nil {
		s.add("decreasing", "%s", text.LongList(fit.Decreasing))
	}
	if t := fit.Tuning; t != nil {
		rows := "the validation rows"
		if t.Folds > 0 {
			rows = text.Plural(t.Folds, "fold")
		}
		s.add("tuned", "%s %s on %s", nameMetric(t.Metric, fit.MeasuredClass), describeTrial(t.Metric, t.Curve[t.Best]), rows)
		if t.Split == spec.TimeSplit {
			s.add("folds", "each is tested forward in time, by %s; if that is not when the rows happened, say --time none", text.Quote(t.Time))
		}
	}
	if fit.Threshold != nil {
		measure := "score"
		if fit.Calibration != nil || lossOf(fit).Traits().Link == loss.Logit {
			measure = "probability"
		}
		predicted := text.Plain(fit.Classes[1])
		if fit.MultiLabel {
			predicted = "each label"
		}
		s.add("threshold", "predicts %s above a %s of %.4g", predicted, measure, *fit.Threshold)
	}
	if fit.Calibration != nil {
		s.add("probabilities", "calibrated on held-out scores")
	}
	if fit.ProgressiveLoss != nil {
		s.add("solver", "one pass over a stream")
		s.add("progressive loss", "%.7g, with each row scored before it was learned", *fit.ProgressiveLoss)
		return s
	}
	s.add("solver", "%s, %g passes", fit.Solver, fit.Passes)
	if fit.Run != nil {
		s.add("steps", "%s", describeSteps(fit.Run))
	}
	s.add("objective", "%.7g", fit.Objective)
	if fit.Run != nil && fit.Solver != "asgd" {
		s.add("guarantee", "%s", describeGuarantee(fit))
	}
	switch {
	case fit.LowerBound != nil && fit.Converged:
		s.add("lower bound", "%.7g: proven %s", *fit.LowerBound, shortfall(fit))
	case fit.LowerBound != nil:
		s.add("lower bound", "%.7g: proven only %s", *fit.LowerBound, shortfall(fit))
	case fit.Run != nil:
	case fit.Converged:
		s.add("lower bound", "none without a penalty; the fit is stationary")
	default:
		s.add("lower bound", "none without a penalty; the fit is not yet stationary")
	}
	if fit.Collinear != nil {
		s.add("collinear", "%s", text.LongList(fit.Collinear))
	}
	if fit.DoublePrecision && fit.Kernel == "" {
		s.add("precision", "features in float64")
	}
	if fit.Run != nil && !fit.Converged {
		s.add("converged", "not proven; more steps come closer, and --solver auto goes all the way")
	}
	if sv := fit.SupportVectors; sv != nil && fit.Classes == nil {
		s.add("support vectors", "%s on the tube, %s outside it", text.Count(sv.OnMargin), text.Count(sv.Inside))
	} else if sv != nil {
		s.add("support vectors", "%s on the margin, %s inside it", text.Count(sv.OnMargin), text.Count(sv.Inside))
	}
	return s
}

// nameMetric says which class a metric is of, if that matters.
func nameMetric(metric, measuredClass string) string {
	if measuredClass != "" && slices.Contains([]string{"precision", "recall", "f1", "average_precision"}, metric) {
		return metric + " of " + text.Plain(measuredClass)
	}
	return metric
}

func describeTask(fit descent.Fit) string {
	switch {
	case fit.Classes == nil:
		return "regress"
	case fit.MultiLabel:
		return fmt.Sprintf("give each row any of %s, each fitted against the rest: %s", text.Plural(len(fit.Classes), "label"), text.List(fit.Classes))
	case len(fit.Classes) == 2:
		return fmt.Sprintf("classify %s (positive) against %s", text.Plain(fit.Classes[1]), text.Plain(fit.Classes[0]))
	}
	how := "each against the rest"
	if fit.Kernel != "" {
		how = "each against each"
	} else if lossOf(fit).Traits().Link == loss.Logit && !fit.ByLabel {
		how = "by softmax"
	}
	return fmt.Sprintf("classify into %s, %s: %s", text.Plural(len(fit.Classes), "class"), how, text.List(fit.Classes))
}

func describeKernel(fit descent.Fit) string {
	switch fit.Kernel {
	case descent.RBF:
		return fmt.Sprintf("rbf, γ = %.4g", fit.Gamma)
	case descent.Polynomial:
		return fmt.Sprintf("poly, (%.4g·x·z + %.4g)^%d", fit.Gamma, fit.Coef0, fit.Degree)
	}
	return string(fit.Kernel)
}

func describeProblem(fit descent.Fit) string {
	parts := []string{fit.Loss + " loss"}
	for _, p := range []struct {
		name  string
		value float64
	}{
		{"quantile", fit.Quantile},
		{"delta", fit.Delta},
		{"tube", fit.Tube},
		{"power", fit.Power},
		{parameterName(fit), fit.Parameter},
		{"L2 penalty", fit.L2},
		{"L1 penalty", fit.L1},
	} {
		if p.value > 0 {
			parts = append(parts, fmt.Sprintf("%s %.4g", p.name, p.value))
		}
	}
	if fit.HardMargin {
		parts = []string{"hard margin"}
	} else if fit.L2 == 0 && fit.L1 == 0 {
		parts = append(parts, "no penalty")
	}
	if !fit.HasIntercept {
		parts = append(parts, "no intercept")
	}
	if fit.NonNegative {
		parts = append(parts, "no weight below 0")
	}
	return strings.Join(parts, ", ")
}

// lossOf returns the loss that a fit names, with its default parameter.
func lossOf(fit descent.Fit) loss.Loss {
	l, _ := loss.Parse(fit.Loss) // a model with any other name does not load
	return l
}

func parameterName(fit descent.Fit) string {
	if parameter := lossOf(fit).Profile().Parameter; parameter != nil {
		return parameter.Name
	}
	return ""
}

func describeSteps(run *descent.Run) string {
	line := fmt.Sprintf("%s on %s each, of size %.4g", text.Count(run.Steps), text.Plural(run.Batch, "row"), run.FirstStep)
	if run.LastStep != run.FirstStep {
		line += fmt.Sprintf(" down to %.4g", run.LastStep)
	}
	if run.Radius > 0 {
		line += fmt.Sprintf("; B = %.4g", run.Radius)
	}
	if run.Lipschitz > 0 {
		line += fmt.Sprintf("; ρ = %.4g", run.Lipschitz)
	}
	return line
}

func describeGuarantee(fit descent.Fit) string {
	run := fit.Run
	if run.Guarantee == nil {
		return "none: " + run.Void
	}
	what, best := "objective", "the optimum"
	if run.OfRisk {
		what = "true risk, if the rows are independent draws,"
	}
	if run.OfRisk || fit.Solver != "gd" {
		what = "expected " + what
	}
	if run.Radius > 0 {
		best = "the best in the ball"
	}
	return fmt.Sprintf("the %s is within %.4g of %s", what, *run.Guarantee, best)
}

// shortfall says how far from the optimum a fit may be.
func shortfall(fit descent.Fit) string {
	if fit.LowerBound == nil {
		return "before it was stationary"
	}
	gap, bound := fit.Objective-*fit.LowerBound, *fit.LowerBound
	switch {
	case gap <= 1e-13*math.Abs(bound) || gap == 0:
		return "optimal, to rounding"
	case gap < bound && !lossOf(fit).Profile().Measure.Deviance && (gap <= fit.Tolerance*bound || !fit.Converged):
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
