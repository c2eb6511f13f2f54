package effect

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

const (
	// A summary is of about so many rows, which fix an importance to a per cent or two. It takes
	// fewer, down to fewestRows, if they would need more than mostProducts.
	mostRows, fewestRows = 20_000, 500
	mostProducts         = 4 << 20
	// A model keeps the summaries of so many parts, besides those that its expansion needs,
	// and the histograms of so many.
	mostParts, mostHistograms = 100, 24
)

// Summarise returns how the parts of a table's model bear on its training rows, the most important
// first. It returns nil for other models.
func Summarise(m *model.Model, rows *block.Set) []model.PartSummary {
	t := m.Schema.Coding().Table
	if t == nil {
		return nil
	}
	rows = sampleOf(rows, m.Scores())
	all := measure(NewAttribution(m), rows)
	slices.SortStableFunc(all, func(a, b model.PartSummary) int {
		return cmp.Or(cmp.Compare(b.Importance, a.Importance), a.First.Column-b.First.Column)
	})
	isShaped := t.ShapedColumns()
	var kept []model.PartSummary
	for rank, s := range all {
		if model.Finite(s.Importance) != nil && (rank < mostParts || isOfExpansion(s.Part, isShaped)) {
			kept = append(kept, s)
		}
	}
	addHistograms(kept[:min(len(kept), mostHistograms)], rows)
	return kept
}

// isOfExpansion reports whether a part is made, at least in part, of shapes.
func isOfExpansion(p model.Part, isShaped []bool) bool {
	return !p.IsCross && p.First.Column > 0 && (p.First.Date != "" || isShaped[p.First.Column-1])
}

func sampleOf(rows *block.Set, scores int) *block.Set {
	entries := 1.0
	for _, b := range rows.Blocks() {
		entries += float64(b.Entries())
	}
	count := rows.Rows()
	affordable := min(mostRows, mostProducts*float64(count)/entries/float64(scores))
	wanted := uint64(max(fewestRows, affordable))
	return rows.Filter(func(_ *block.Block, _, row int) bool { return sample.Mix(uint64(row))%uint64(count) < wanted })
}

func measure(a *Attribution, rows *block.Set) []model.PartSummary {
	all := make([]model.PartSummary, len(a.Parts))
	squares := make([]float64, len(a.Parts))
	for at, part := range a.Parts {
		all[at] = model.PartSummary{Part: part, Means: make([]float64, a.model.Scores())}
	}
	total := rows.TotalWeight()
	for _, b := range rows.All() {
		for i := range b.Len() {
			a.Attribute(b.Row(i))
			share := b.WeightOf(i) / total
			for _, part := range a.Touched {
				floats.AddScaled(all[part].Means, share, a.Of(part))
				squares[part] += share * floats.Dot(a.Of(part), a.Of(part))
			}
		}
	}
	for at := range all {
		means := all[at].Means
		all[at].Importance = math.Sqrt(max(0, squares[at]-floats.Dot(means, means)) / float64(len(means)))
	}
	return all
}
