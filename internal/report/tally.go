package report

import (
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

// A Tally gathers, in bounded memory, what the pictures of some data need.
type Tally struct {
	model *model.Model
	// A classifier has only classes, and a regression only residuals. Many labels have neither, and are left to the metrics.
	classes   *classTally
	residuals *residualSample
}

// NewTally returns the tally of no rows.
func NewTally(m *model.Model) *Tally {
	if m.Fit.ByLabel {
		return &Tally{model: m}
	}
	if m.Classes() == nil {
		return &Tally{model: m, residuals: newResidualSample()}
	}
	return &Tally{model: m, classes: newClassTally(m)}
}

// Add takes in some labelled rows. It skips those whose label is not one of a classifier's.
func (t *Tally) Add(data *block.Set) error {
	scored, err := t.model.Score(data)
	if err != nil || t.model.Fit.ByLabel {
		return err
	}
	k := t.model.Scores()
	for b, scores := range scored {
		for i, label := range b.Label {
			if t.classes == nil {
				t.residuals.add(label, t.model.Value(scores[i]))
			} else if class, known := t.classes.classOf[data.LabelName(label)]; known {
				t.classes.add(class, b.WeightOf(i), scores[i*k:][:k])
			}
		}
	}
	return nil
}

func (t *Tally) figures() []*figure {
	switch {
	case t.residuals != nil:
		return []*figure{t.residuals.scatter(), t.residuals.histogram()}
	case t.classes != nil:
		return t.classes.figures()
	}
	return nil
}

// confusion returns nil for a regression, and for many labels.
func (t *Tally) confusion() *confusion {
	if t.classes == nil {
		return nil
	}
	return newConfusion(t.model.Classes(), t.classes.counts)
}
