package effect

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/model"
)

// An Explainer finds the largest contributions to a row's score, on one thread.
//
// In a table each column, pair or cross gives one, measured from its mean over the training rows. The
// terms of a text, and features with no column, each give their weight times their value. Characters are added up.
type Explainer struct {
	model      *model.Model
	reasons    []Reason
	offsetName string
	// The rest is set if the model has summaries of its parts.
	attribution *Attribution
	wholeParts  []wholePart // by place in the attribution
}

// A wholePart is explained as one. Its means are nil if it is explained feature by feature instead.
type wholePart struct {
	name  string
	means []float64
	// isPlain says that its features have names of their own. The row in hand has count of them, and the last is feature.
	isPlain        bool
	count, feature int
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
	e, t := &Explainer{model: m, offsetName: "offset"}, m.Schema.Coding().Table
	if t.HasOffset() {
		e.offsetName = t.OffsetName()
	}
	if m.Parts == nil {
		return e
	}
	e.attribution = NewAttribution(m)
	e.wholeParts = make([]wholePart, len(e.attribution.Parts))
	isShaped := t.ShapedColumns()
	isText := func(s model.Side) bool { return s.Column > 0 && t.Columns[s.Column-1].Kind.HasTerms() }
	for _, s := range m.Parts {
		if place, known := e.attribution.places[s.Part]; known && s.First.Column > 0 && !isText(s.First) && !isText(s.Second) {
			e.wholeParts[place] = wholePart{name: s.Name(t), means: s.Means, isPlain: !isOfExpansion(s.Part, isShaped)}
		}
	}
	return e
}

// Name returns what a reason is of, given any names that its row has for hashes.
func (e *Explainer) Name(r Reason, hashedNames map[uint32]string) string {
	if r.name != "" {
		return r.name
	}
	return cmp.Or(hashedNames[e.model.Schema.Indices()[r.feature]], e.model.Schema.Name(r.feature))
}

// Explain returns the contributions to one of a row's scores, the largest first. The next call overwrites them.
func (e *Explainer) Explain(x kernel.Row, offset float64, score int) []Reason {
	e.reasons = e.reasons[:0]
	if offset != 0 {
		e.reasons = append(e.reasons, Reason{Amount: offset, feature: -1, name: e.offsetName})
	}
	for k := range x.Len() {
		if j, value := x.Entry(k); value != 0 {
			e.addFeature(j, value*e.model.Weight(j, score))
		}
	}
	if e.attribution != nil {
		e.addWholeParts(x, score)
	}
	e.reasons = slices.DeleteFunc(e.reasons, func(r Reason) bool { return r.Amount == 0 })
	slices.SortStableFunc(e.reasons, func(a, b Reason) int {
		return cmp.Or(cmp.Compare(math.Abs(b.Amount), math.Abs(a.Amount)), a.feature-b.feature)
	})
	return e.reasons
}

func (e *Explainer) addFeature(j int, amount float64) {
	if e.attribution != nil {
		if p := &e.wholeParts[e.attribution.PartOf(j)]; p.means != nil {
			p.count, p.feature = p.count+1, j
			return
		}
	}
	c, index := e.model.Schema.Coding(), e.model.Schema.Indices()[j]
	if !c.IsCharacters(index) {
		e.reasons = append(e.reasons, Reason{Amount: amount, feature: j})
		return
	}
	column, _ := c.Table.PlaceOf(index)
	for k, r := range slices.Backward(e.reasons) {
		if r.name != "" && r.feature == column {
			e.reasons[k].Amount += amount
			return
		}
	}
	e.reasons = append(e.reasons, Reason{Amount: amount, feature: column, name: c.Table.NameOfAspect(column, feature.Characters)})
}

// addWholeParts names each by the one feature that the row has of it, as in plan=basic, or else by its own name.
func (e *Explainer) addWholeParts(x kernel.Row, score int) {
	e.attribution.Attribute(x)
	for place := range e.wholeParts {
		p := &e.wholeParts[place]
		if p.means == nil {
			continue
		}
		r := Reason{Amount: e.attribution.Of(place)[score] - p.means[score], name: p.name}
		if p.isPlain && p.count == 1 {
			r.name, r.feature = "", p.feature
		}
		e.reasons, p.count = append(e.reasons, r), 0
	}
}
