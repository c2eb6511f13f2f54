// Package effect restates a table's model as a sum of parts that a person can read: one
// for each column, part of a date, and pair. It ranks them, and tabulates them in the file's units.
package effect

import (
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

// An Attribution shares out a row's scores among the parts of a model. It is for one thread.
//
// A pair's features can also express an effect of either column alone. That much of their
// weights counts as the column's, so a pair has only what the two do together. A row that lacks one of
// the two has none of those features. The other column keeps its effect, and the pair takes it back.
type Attribution struct {
	// Parts has all that the model's features bear on.
	Parts []model.Part
	// Amounts has, after Attribute, the scores of each part in turn, and Touched lists the parts that the row has.
	Amounts []float64
	Touched []int

	model     *model.Model
	places    map[model.Part]int
	latest    int     // the last that was looked up
	partOf    []int32 // by feature; for one of a pair's, −1 − the place of its shape
	pairs     []pair  // by shape
	isTouched []bool

	locator   *feature.Locator
	row, hats feature.Entries
}

// A pair has the weights of a shape, split among three parts: each of its sides, and itself.
type pair struct {
	shape   *feature.Shape
	first   uint32
	parts   [3]int
	weights [3][]float64
}

func sideOf(f *feature.Factor) model.Side {
	return model.Side{Column: f.Column + 1, Aspect: f.Aspect()}
}

func partOfShape(s *feature.Shape) model.Part {
	part := model.Part{First: sideOf(s.Sides()[0])}
	if s.IsPair() {
		part.Second = sideOf(s.Sides()[1])
	}
	return part
}

// NewAttribution returns the attribution of a table's model.
func NewAttribution(m *model.Model) *Attribution {
	coding := m.Schema.Coding()
	shapes := coding.Table.Expansion.Shapes
	a := &Attribution{model: m, places: map[model.Part]int{}, partOf: make([]int32, m.Schema.Len()), pairs: make([]pair, len(shapes))}
	for at := range shapes {
		if s := &shapes[at]; s.IsPair() {
			whole := partOfShape(s)
			alone, interaction := s.Split(m.WeightsOf(s.Indices()), m.Scores())
			a.pairs[at].shape = s
			a.pairs[at].first, _ = s.Indices()
			a.pairs[at].parts = [3]int{a.place(model.Part{First: whole.First}), a.place(model.Part{First: whole.Second}), a.place(whole)}
			a.pairs[at].weights = [3][]float64{alone[0], alone[1], interaction}
		}
	}
	for j, index := range m.Schema.Indices() {
		if at, isShape := coding.ShapeOf(index); isShape && shapes[at].IsPair() {
			a.partOf[j] = int32(-1 - at)
		} else {
			a.partOf[j] = int32(a.place(partOfIndex(coding, index)))
		}
	}
	a.Amounts = make([]float64, len(a.Parts)*m.Scores())
	a.isTouched = make([]bool, len(a.Parts))
	a.locator = feature.NewLocator(coding.Table, coding.Table.Expansion.Factors)
	return a
}

func partOfIndex(c *feature.Coding, index uint32) model.Part {
	if at, found := c.Table.PlaceOf(index); found {
		return model.Part{First: model.Side{Column: at + 1}}
	}
	if at, isShape := c.ShapeOf(index); isShape {
		return partOfShape(&c.Table.Expansion.Shapes[at])
	}
	if first, second, isProduct := c.Factors(index); isProduct {
		return model.Part{First: partOfIndex(c, first).First, Second: partOfIndex(c, second).First, IsCross: true}
	}
	return model.Part{}
}

func (a *Attribution) place(part model.Part) int {
	if a.latest < len(a.Parts) && a.Parts[a.latest] == part { // as for nearly every word of a text
		return a.latest
	}
	at, known := a.places[part]
	if !known {
		at = len(a.Parts)
		a.places[part] = at
		a.Parts = append(a.Parts, part)
	}
	a.latest = at
	return at
}

// PartOf returns the place of the part that a feature is of, or of its pair.
func (a *Attribution) PartOf(j int) int {
	if part := int(a.partOf[j]); part >= 0 {
		return part
	}
	return a.pairs[-1-a.partOf[j]].parts[2]
}

// Of returns a part's Amounts.
func (a *Attribution) Of(part int) []float64 {
	k := a.model.Scores()
	return a.Amounts[part*k:][:k]
}

// Attribute sets Amounts and Touched for a row.
func (a *Attribution) Attribute(x kernel.Row) {
	for _, part := range a.Touched {
		clear(a.Of(part))
		a.isTouched[part] = false
	}
	a.Touched = a.Touched[:0]
	k := a.model.Scores()
	for entry := range x.Len() {
		j, value := x.Entry(entry)
		if value == 0 {
			continue
		}
		if part := a.partOf[j]; part >= 0 {
			a.add(int(part), value, a.model.Weights[j*k:])
			continue
		}
		p := &a.pairs[-1-a.partOf[j]]
		offset := int(a.model.Schema.Indices()[j] - p.first)
		for which, part := range p.parts {
			a.add(part, value, p.weights[which][offset*k:])
		}
	}
	var positions []float64
	for at := range a.pairs {
		if p := &a.pairs[at]; p.shape != nil && !a.isTouched[p.parts[2]] {
			if positions == nil {
				positions = a.locate(x)
			}
			a.addLoneSides(p, positions)
		}
	}
}

func (a *Attribution) locate(x kernel.Row) []float64 {
	a.row.Index, a.row.Value = a.row.Index[:0], a.row.Value[:0]
	block.AppendDecoded(&a.row, x, a.model.Schema.Indices())
	return a.locator.Locate(&a.row, 0)
}

// addLoneSides is for a pair whose features the row lacks.
func (a *Attribution) addLoneSides(p *pair, positions []float64) {
	k := a.model.Scores()
	for side := range 2 {
		p.shape.EncodeSide(&a.hats, side, positions)
		for hat, offset := range a.hats.Index {
			a.add(p.parts[side], a.hats.Value[hat], p.weights[side][int(offset)*k:])
			a.add(p.parts[2], -a.hats.Value[hat], p.weights[side][int(offset)*k:])
		}
	}
}

func (a *Attribution) add(part int, value float64, weights []float64) {
	if !a.isTouched[part] {
		a.isTouched[part] = true
		a.Touched = append(a.Touched, part)
	}
	amounts := a.Of(part)
	for score := range amounts {
		amounts[score] += value * weights[score]
	}
}
