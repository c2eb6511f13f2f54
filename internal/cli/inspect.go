package cli

import (
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/effect"
	"github.com/descent/descent/internal/model/modelfile"
	"github.com/descent/descent/spec"
)

func inspectCommand() *cobra.Command {
	var (
		asJSON bool
		top    uint
	)
	c := &cobra.Command{
		Use:   "inspect MODEL [--top n] [--json]",
		Short: "Show how a model was fitted, and what matters most to it",
		Example: `  descent inspect a9a.model
  descent inspect a9a.model --top 50 --json`,
		Args: arguments(1, 1),
		RunE: func(c *cobra.Command, args []string) error {
			m, err := modelfile.Load(args[0])
			if err != nil {
				return err
			}
			view := inspection{fit: m.Fit, Nonzeros: m.Nonzeros(), Intercept: m.Intercepts(), isExpanded: m.Schema.Coding().IsExpanded()}
			view.Inference = m.Infer()
			view.Effects = effect.All(m)
			view.Effects = view.Effects[:min(uint(len(view.Effects)), top)]
			view.scores, view.Strongest = m.ShownScores(mostLabelsShown), [][]model.Term{}
			for _, score := range view.scores {
				if m.Fit.ByLabel {
					view.StrongestOf = append(view.StrongestOf, m.Classes()[score])
				} else if m.Loss.Traits().HasMargin() {
					view.widths = append(view.widths, m.MarginWidth(score))
				}
				view.Strongest = append(view.Strongest, m.Strongest(score, int(min(top, math.MaxInt32))))
			}
			if view.widths != nil {
				view.MarginUnits = marginUnits(m)
			}
			if asJSON {
				view.MarginWidth = widthsJSON(view.widths)
				return printJSON(c, m.Fit, view)
			}
			fit := m.Fit
			s := slices.Concat(describeColumns(m.Schema.Coding()), describeExpansions(fit.Tuning), describeCurve(fit.Tuning), view.describe(m))
			if view.Coefficients == nil {
				return append(s, view.describeStrongest()...).print(c)
			}
			if !c.Flags().Changed("top") {
				top = mostCoefficients
			}
			return append(s, describeInference(m, view.Inference, int(min(top, math.MaxInt32)))...).print(c)
		},
	}
	c.Flags().UintVar(&top, "top", 10, "list the `n` most important columns, and the n strongest features")
	c.Flags().BoolVar(&asJSON, "json", false, "print as JSON")
	return c
}

// mostCoefficients are listed unasked, and the strongest features of mostLabelsShown.
const mostCoefficients, mostLabelsShown = 50, 10

// An inspection is what inspect shows. Its lists have an entry for each score.
type inspection struct {
	fit       spec.Fit
	Nonzeros  int            `json:"nonzero_weights"`
	Intercept []float64      `json:"intercept"`
	Strongest [][]model.Term `json:"strongest"`
	// StrongestOf names the labels that those are of, if the model is fitted by label.
	StrongestOf []string        `json:"strongest_of,omitempty"`
	Effects     []effect.Effect `json:"effects,omitempty"`
	model.Inference
	// MarginWidth is an SVM's: one number for two classes, else a list.
	MarginWidth any `json:"margin_width,omitempty"`
	// MarginUnits is "file" or "standardised".
	MarginUnits string `json:"margin_units,omitempty"`
	scores      []int  // that are shown
	widths      []float64
	isExpanded  bool
}

const (
	fileUnits         = "file"
	standardisedUnits = "standardised"
)

// marginUnits says what the margin is measured in. That is the space in which the
// model was fitted, which is not the weights' if a table's numbers were scaled.
func marginUnits(m *model.Model) string {
	table := m.Schema.Coding().Table
	for at := 0; table != nil && at < len(table.Columns); at++ {
		if c := &table.Columns[at]; table.IsFeature(at) && c.IsNumeric() && c.Scale != 1 {
			return standardisedUnits
		}
	}
	return fileUnits
}

func widthsJSON(widths []float64) any {
	finite := make([]*float64, len(widths))
	for k, width := range widths {
		finite[k] = model.Finite(width)
	}
	switch len(finite) {
	case 0:
		return nil
	case 1:
		return finite[0]
	}
	return finite
}

func (v inspection) describe(m *model.Model) summary {
	s := describeFit(m.Fit)
	if len(v.widths) == 1 {
		s.add("margin width", "%s", v.describeWidth(0))
	}
	if v.MarginUnits == standardisedUnits {
		s.add("units", "the weights below are in the file's units; train with --no-scale for a margin in those too")
	}
	if m.Machine != nil {
		return s
	}
	s.add("weights", "%s not zero", text.Count(v.Nonzeros))
	if len(v.scores) < m.Scores() {
		s.add("shown", "the %d labels that have the most of those", len(v.scores))
	}
	if v.Void != "" && m.Loss.Profile().Family != nil {
		advice := ""
		if m.Fit.L2 > 0 || m.Fit.L1 > 0 {
			advice = "; --l2 0 fits with none"
		}
		s.add("standard errors", "none, since %s%s", v.Void, advice)
	}
	return append(s, describeEffects(v.Effects, v.fit.Classes)...)
}

func (v inspection) describeStrongest() (s summary) {
	for at, score := range v.scores {
		terms := v.Strongest[at]
		if v.isExpanded && len(terms) == 0 {
			continue
		}
		s = append(s, "")
		heading := "weight"
		if len(v.Strongest) > 1 {
			heading = fmt.Sprintf("weight for class %s", text.Plain(v.fit.Classes[score]))
			if v.widths != nil {
				heading += ", whose margin's width is " + v.describeWidth(score)
			}
		}
		s.add("feature", "%s", heading)
		if v.fit.HasIntercept && !v.isExpanded {
			s.add(model.InterceptName, "%+.6g", v.Intercept[score])
		}
		for _, term := range terms {
			s.add(text.Plain(term.Feature), "%+.6g", term.Weight)
		}
	}
	return s
}

func (v inspection) describeWidth(score int) string {
	switch width := v.widths[score]; {
	case math.IsInf(width, 1):
		return "infinite"
	case v.MarginUnits == standardisedUnits:
		return fmt.Sprintf("%.6g in standardised units", width)
	default:
		return fmt.Sprintf("%.6g in the file's units", width)
	}
}
