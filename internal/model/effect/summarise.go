package effect

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

const (
	// A summary is of about mostRows, which fix an importance to a per cent or two. It takes fewer, down to fewestRows, if
	// they would need more than mostProducts.
	mostRows, fewestRows = 20_000, 500
	mostProducts         = 1 << 20
	// mostHistograms are kept, which is more than a report draws.
	mostHistograms = 24
)

// Summarise returns how the parts of a table's model bear on its training rows, the most important
// first. It returns nil for other models.
func Summarise(m *model.Model, rows *block.Set) []model.PartSummary {
	t := m.Schema.Coding().Table
	if t == nil || !m.IsDense() {
		return nil
	}
	isUnbounded := findUnbounded(m, rows)
	rows = sampleOf(rows, m.Scores())
	all := measure(NewAttribution(m), rows, isUnbounded)
	slices.SortStableFunc(all, func(a, b model.PartSummary) int {
		return cmp.Or(cmp.Compare(b.Importance, a.Importance), a.First.Column-b.First.Column)
	})
	kept := slices.DeleteFunc(all, func(s model.PartSummary) bool { return model.Finite(s.Importance) == nil })
	addHistograms(kept[:min(len(kept), mostHistograms)], rows)
	return kept
}

// isOfExpansion reports whether a part is made, at least in part, of shapes.
func isOfExpansion(p model.Part, isShaped []bool) bool {
	return !p.IsCross && p.First.Column > 0 && (p.First.Aspect != "" || isShaped[p.First.Column-1])
}

func sampleOf(rows *block.Set, scores int) *block.Set {
	entries := float64(1 + rows.Entries())
	affordable := min(mostRows, mostProducts*float64(rows.Rows())/entries/float64(scores))
	return rows.Sample(int(max(fewestRows, affordable)))
}

// measure leaves a row out of a part's summary if it has a feature of that part whose weight is unbounded.
func measure(a *Attribution, rows *block.Set, isUnbounded []bool) []model.PartSummary {
	all := make([]model.PartSummary, len(a.Parts))
	squares, leftOut := make([]float64, len(a.Parts)), make([]float64, len(a.Parts))
	for at, part := range a.Parts {
		all[at] = model.PartSummary{Part: part, Means: make([]float64, a.model.Scores())}
	}
	total := rows.TotalWeight()
	for _, b := range rows.All() {
		for i := range b.Len() {
			x, share := b.Row(i), b.WeightOf(i)/total
			a.Attribute(x)
			for _, part := range a.unboundedParts(x, isUnbounded) {
				clear(a.Of(part))
				leftOut[part] += share
			}
			for _, part := range a.Touched {
				floats.AddScaled(all[part].Means, share, a.Of(part))
				squares[part] += share * floats.Dot(a.Of(part), a.Of(part))
			}
		}
	}
	for at := range all {
		const rounding = 1e-12
		means, kept := all[at].Means, max(1-leftOut[at], rounding)
		floats.Scale(1/kept, means)
		all[at].Importance = math.Sqrt(max(0, squares[at]-kept*floats.Dot(means, means)) / float64(len(means)))
	}
	return all
}
