package effect

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/model"
)

// An Explainer finds the largest contributions to a row's score, on one thread.
//
// A contribution is usually a feature's weight times its value, with a table's number measured from
// its mean. The features of a curve or a pair mean nothing one by one. So they are added up, with
// those of their columns, and each such part is measured from its own mean. Characters are added up too.
type Explainer struct {
	model      *model.Model
	reasons    []Reason
	offsetName string

	// The rest is set if the model has an expansion.
	attribution *Attribution
	isShaped    []bool
	wholeParts  []wholePart
}

type wholePart struct {
	name  string
	place int // in the attribution
	means []float64
}

// A Reason is a contribution to a score.
type Reason struct {
	Amount float64
	// feature is used unless there is a name.
	feature int
	name    string
}

// NewExplainer returns the explainer of a model.
func NewExplainer(m *model.Model) *Explainer {
	e := &Explainer{model: m, offsetName: "offset"}
	if t := m.Schema.Coding().Table; t.HasOffset() {
		e.offsetName = t.OffsetName()
	}
	if !m.Schema.Coding().IsExpanded() {
		return e
	}
	t := m.Schema.Coding().Table
	e.attribution, e.isShaped = NewAttribution(m), t.ShapedColumns()
	for _, s := range m.Parts {
		if place, known := e.attribution.places[s.Part]; known && isOfExpansion(s.Part, e.isShaped) {
			e.wholeParts = append(e.wholeParts, wholePart{s.Name(t), place, s.Means})
		}
	}
	return e
}

// Name returns what a reason is of.
func (e *Explainer) Name(r Reason) string {
	if r.name != "" {
		return r.name
	}
	return e.model.Schema.Name(r.feature)
}

// Explain returns the contributions to one of a row's scores, the largest first. The next call overwrites them.
func (e *Explainer) Explain(x kernel.Row, offset float64, score int) []Reason {
	e.reasons = e.reasons[:0]
	if offset != 0 {
		e.reasons = append(e.reasons, Reason{Amount: offset, feature: -1, name: e.offsetName})
	}
	for k := range x.Len() {
		j, value := x.Entry(k)
		if amount := value * e.model.Weights[j*e.model.Scores()+score]; amount != 0 {
			e.addFeature(j, amount)
		}
	}
	if e.wholeParts != nil {
		e.attribution.Attribute(x)
	}
	for _, p := range e.wholeParts {
		if amount := e.attribution.Of(p.place)[score] - p.means[score]; amount != 0 {
			e.reasons = append(e.reasons, Reason{Amount: amount, name: p.name})
		}
	}
	slices.SortStableFunc(e.reasons, func(a, b Reason) int {
		return cmp.Or(cmp.Compare(math.Abs(b.Amount), math.Abs(a.Amount)), a.feature-b.feature)
	})
	return e.reasons
}

func (e *Explainer) addFeature(j int, amount float64) {
	if e.attribution == nil {
		e.reasons = append(e.reasons, Reason{Amount: amount, feature: j})
		return
	}
	c, index := e.model.Schema.Coding(), e.model.Schema.Indices()[j]
	column, isOfColumn := c.Table.PlaceOf(index)
	switch _, isShape := c.ShapeOf(index); {
	case isShape || isOfColumn && e.isShaped[column]:
	case c.IsCharacters(index):
		e.addCharacters(column, c.Table.Columns[column].Name, amount)
	default:
		e.reasons = append(e.reasons, Reason{Amount: amount, feature: j})
	}
}

// addCharacters adds to the one reason that a column's characters have.
func (e *Explainer) addCharacters(column int, name string, amount float64) {
	for k := len(e.reasons) - 1; k >= 0; k-- {
		if r := &e.reasons[k]; r.name != "" && r.feature == column {
			r.Amount += amount
			return
		}
	}
	e.reasons = append(e.reasons, Reason{Amount: amount, feature: column, name: name + " (characters)"})
}
