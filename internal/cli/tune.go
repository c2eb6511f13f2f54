package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/descent/descent"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model/metrics"
	"github.com/descent/descent/spec"
)

type tuneFlags struct {
	modelFlags
	search  descent.Search
	penalty string
	l1Ratio float64
}

func tuneCommand() *cobra.Command {
	var f tuneFlags
	c := &cobra.Command{
		Use:   "tune DATA... -o MODEL [flags]",
		Short: "Find the best penalty and features by cross-validation, and fit that model",
		Long: `Try a falling series of penalties on held-out rows, until they stop gaining.
Then fit all the data with the best one, as train does. Folds keep each class's
share, and copies of a row together. Name with --group other rows that belong
together, such as one patient's. If a column of dates is the rows' time, each
fold is tested on later rows than it learned from.

For a table it also tries a calendar for dates, curves in numbers, whole numbers
as codes, characters of text and pairs of columns, and keeps those that the
held-out rows support.
--metric f1 or balanced_accuracy also chooses the threshold, as micro_f1 does for
several labels a row. With --kernel rbf it also chooses γ.`,
		Example: `  descent tune churn.csv --target Churn -o churn.model
  descent tune reviews.tsv --target sentiment -o sparse.model --penalty l1
  descent tune fraud.csv --target fraud -o fraud.model --metric f1
  descent tune visits.csv --target relapse -o relapse.model --group patient
  descent tune may.csv --validate june.csv --target sales -o sales.model`,
		Args: arguments(1, -1),
		RunE: f.run,
	}
	f.register(c)
	f.registerSearch(c.Flags())
	f.fit.register(c.Flags())
	c.Flags().Lookup("validate").Usage = "hold out the rows of `DATA`, instead of folds"
	return c
}

func (f *tuneFlags) registerSearch(set *pflag.FlagSet) {
	set.StringVar(&f.penalty, "penalty", "l2", "the `penalty` to choose: l2 or l1")
	set.Float64Var(&f.l1Ratio, "l1-ratio", 0, l1RatioUsage)
	set.StringVar((*string)(&f.search.Rule), "rule", string(descent.BestRule), "the `rule`: best, or 1se for the strongest penalty within a standard error of that")
	set.IntVar(&f.search.Folds, "folds", descent.DefaultFolds, "hold out each of `k` folds in turn")
	set.StringVar(&f.search.Metric, "metric", "", "the `metric` to go by (default: the held-out loss; for a hinge, auc or macro_auc):\n"+strings.Join(metrics.Tunable, ", "))
	set.StringVar(&f.search.Time, "time", "", "test each fold on rows later in this `column` than those it learned from, or none\n(default: a column of dates, if rows near in it are alike)")
}

func (f *tuneFlags) run(c *cobra.Command, paths []string) error {
	opts, err := f.fit.options()
	if err != nil {
		return err
	}
	opts.Calibrate = f.calibrate
	if err := f.settleSearch(c, opts); err != nil {
		return err
	}
	if err := f.check(paths); err != nil {
		return err
	}
	wasRead := false
	t, err := f.batch(c, paths, opts, func(data *dataset.Dataset, opts descent.Options, bar *progress) (*descent.Model, error) {
		wasRead = true
		return f.tune(c, data, opts, bar)
	})
	if !wasRead {
		return spill.AdviseDefault(err)
	}
	if err != nil {
		return err
	}
	return f.report(c, t)
}

// settleSearch completes the search from its flags, and checks it.
func (f *tuneFlags) settleSearch(c *cobra.Command, opts descent.Options) (err error) {
	if f.search.L1, err = choose("penalty", f.penalty, map[string]bool{"l1": true, "l2": false}); err != nil {
		return err
	}
	if c.Flags().Changed("l1-ratio") {
		f.search.L1Ratio, f.search.L1 = &f.l1Ratio, f.l1Ratio > 0
	}
	if !f.search.L1 {
		f.fit.data.defaultExpand = "auto"
	}
	if f.validate != "" && c.Flags().Changed("folds") || f.search.Folds == 0 {
		return wrongCallf("give at least 2 %s, or else %s", option.Name("Folds"), option.Name("Validation"))
	}
	if f.validate != "" && f.fit.data.opts.Group != "" {
		return wrongCallf("%s is for folds, which %s takes the place of; give only one of the two", option.Name("Group"), option.Name("Validation"))
	}
	if f.validate != "" && f.search.Time != "" && f.search.Time != descent.NoTime {
		return wrongCallf("%s is for folds, which %s takes the place of; give only one of the two", option.Name("Time"), option.Name("Validation"))
	}
	return f.search.Check(opts)
}

func (f *tuneFlags) tune(c *cobra.Command, data *dataset.Dataset, opts descent.Options, bar *progress) (m *descent.Model, err error) {
	if f.validate != "" {
		if f.search.Validation, err = f.fit.data.readLater(c, f.validate, data.Schema()); err != nil {
			return nil, err
		}
	}
	f.search.Progress = func(t descent.Trial) { bar.say(fmt.Sprintf("penalty %.3g gives %.5g", t.Lambda, t.Mean)) }
	m, _, err = descent.Tune(c.Context(), data, opts, f.search)
	return m, err
}

// describeExpansions says what each kind of expansion gained.
func describeExpansions(t *descent.Tuning) (s summary) {
	if t == nil || t.Expansions == nil {
		return nil
	}
	s.add("expansion", "held-out %s", t.Metric)
	for _, trial := range t.Expansions {
		change := describeMetric(t.Metric, trial.Before) + " → " + describeMetric(t.Metric, trial.After)
		switch {
		case trial.Kept:
			s.add(trial.Expansion, "%s: kept", change)
		case trial.Before == trial.After:
			s.add(trial.Expansion, "no sign of any: left out")
		default:
			s.add(trial.Expansion, "%s: no clear gain, so left out", change)
		}
	}
	return append(s, "")
}

func describeCurve(t *descent.Tuning) (s summary) {
	if t == nil {
		return nil
	}
	if t.Gammas != nil {
		s.add("γ", "held-out %s at the best penalty", t.Metric)
		for _, trial := range t.Gammas {
			s.add(fmt.Sprintf("%.3g", trial.Gamma), "%s", describeTrial(t.Metric, trial.Trial))
		}
		s = append(s, "")
	}
	s.add(strings.ToUpper(t.Penalty)+" penalty", "held-out %s ± standard error", t.Metric)
	for k, trial := range t.Curve {
		remark := describeChoices(t, k)
		const mostLines = 25
		switch looksBetter := metrics.Direction(t.Metric)*(trial.Mean-t.Curve[t.Best].Mean) > 0; {
		case remark != "":
			remark = "  ← " + remark
		case k%(1+len(t.Curve)/mostLines) != 0:
			continue
		case !looksBetter || t.Rule == spec.OneErrorRule:
		case t.Split == spec.TimeSplit:
			remark = "  no better in the typical fold"
		case k < t.Best:
			remark = "  too strong, by the held-out loss"
		default:
			remark = "  no better, within the errors"
		}
		s.add(fmt.Sprintf("%.3g", trial.Lambda), "%s%s", describeTrial(t.Metric, trial), remark)
	}
	return append(s, "")
}

func describeTrial(metric string, t descent.Trial) string {
	if isShare(metric) {
		return fmt.Sprintf("%.2f%% ± %.2f", 100*t.Mean, 100*t.Error)
	}
	return fmt.Sprintf("%.6g ± %.3g", t.Mean, t.Error)
}

// describeChoices names the rules that take a trial. An L2 search mentions only the one that chose.
func describeChoices(t *descent.Tuning, trial int) string {
	var remarks []string
	kept := ""
	for _, rule := range []descent.Rule{descent.BestRule, descent.OneErrorRule} {
		choice, known := t.Choices[rule]
		if !known && rule == descent.BestRule {
			choice, known = descent.Choice{Trial: t.Best}, true
		}
		if known && choice.Trial == trial && (choice.Features != nil || rule == descent.BestRule || rule == t.Rule) {
			if remarks = append(remarks, string(rule)); choice.Features != nil {
				kept = ": keeps " + text.Plural(*choice.Features, "feature")
			}
		}
	}
	if kept != "" && trial == t.Best {
		kept += "; chosen"
	}
	return strings.Join(remarks, " and ") + kept
}
