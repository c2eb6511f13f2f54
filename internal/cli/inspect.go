package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/modelfile"
	"github.com/descent/descent/internal/text"
)

func inspectCommand() *cobra.Command {
	var (
		asJSON bool
		top    uint
	)
	c := &cobra.Command{
		Use:   "inspect MODEL [--top n] [--json]",
		Short: "Show how a model was fitted, and its strongest features",
		Example: `  descent inspect a9a.model
  descent inspect a9a.model --top 50 --json`,
		Args: arguments(1, 1),
		RunE: func(c *cobra.Command, args []string) error {
			m, err := modelfile.Load(args[0])
			if err != nil {
				return err
			}
			view := inspection{Record: model.NewRecord(m.Fit), Nonzeros: m.Nonzeros(), Intercept: m.Intercepts()}
			for score := range m.Scores() {
				view.Strongest = append(view.Strongest, m.Strongest(score, int(min(top, uint(m.Schema.Len())))))
			}
			if asJSON {
				return printJSON(c, view)
			}
			s := view.describe()
			return s.print(c)
		},
	}
	c.Flags().UintVar(&top, "top", 10, "list the `n` strongest features")
	c.Flags().BoolVar(&asJSON, "json", false, "print as JSON")
	return c
}

// An inspection is what inspect shows. Its lists have an entry for each score.
type inspection struct {
	model.Record
	Nonzeros  int            `json:"nonzero_weights"`
	Intercept []float64      `json:"intercept"`
	Strongest [][]model.Term `json:"strongest"`
}

func (v inspection) describe() summary {
	s := describeFit(v.Fit)
	s.add("weights", "%s not zero", text.Count(v.Nonzeros))
	for score, terms := range v.Strongest {
		s = append(s, "")
		heading := "weight"
		if len(v.Strongest) > 1 {
			heading = fmt.Sprintf("weight for class %s", text.Plain(v.Classes[score]))
		}
		s.add("feature", "%s", heading)
		if v.HasIntercept {
			s.add("(intercept)", "%+.6g", v.Intercept[score])
		}
		for _, term := range terms {
			s.add(text.Plain(term.Feature), "%+.6g", term.Weight)
		}
	}
	return s
}
