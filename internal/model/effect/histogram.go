package effect

import (
	"cmp"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/rank"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

const (
	// histogramBins suit a chart a third of a page wide.
	histogramBins = 32
	// tailShare of the rows is left out at each end, so that a few far values do not squeeze the rest.
	tailShare = 0.005
)

// An observation is a row's number, or the offset of its category.
type observation struct{ value, weight float64 }

// addHistograms gives one to each part that is a column of numbers, dates or listed categories.
func addHistograms(parts []model.PartSummary, rows *block.Set) {
	t := rows.Schema().Coding().Table
	var columns []int
	var owners []*model.PartSummary
	for k, s := range parts {
		at := s.First.Column - 1
		if at >= 0 && s.Part == (model.Part{First: model.Side{Column: at + 1}}) && (t.Columns[at].IsNumeric() || t.Columns[at].Categories != nil) {
			columns, owners = append(columns, at), append(owners, &parts[k])
		}
	}
	observed := make([][]observation, len(columns))
	cells := feature.NewCellFinder(t, columns)
	var row feature.Entries
	for b, i := range rows.DecodedAsStored(&row) {
		cells.Find(&row, 0)
		for k, at := range columns {
			if value, isPresent := cells.Value(at); isPresent {
				observed[k] = append(observed[k], observation{value, b.WeightOf(i)})
			}
		}
	}
	for k, at := range columns {
		switch {
		case observed[k] == nil:
		case t.Columns[at].IsNumeric():
			owners[k].Histogram = histogramOfNumbers(observed[k])
		default:
			owners[k].Histogram = histogramOfCategories(observed[k])
		}
	}
}

func totalWeight(all []observation) (total float64) {
	for _, o := range all {
		total += o.weight
	}
	return total
}

func histogramOfNumbers(all []observation) *model.Histogram {
	values := make([]float64, len(all))
	for k, o := range all {
		values[k] = o.value
	}
	kept := 1 + int(tailShare*float64(len(all)))
	highest := rank.Top(nil, values, kept)
	floats.Scale(-1, values)
	lowest := rank.Top(nil, values, kept)
	h := &model.Histogram{Low: -lowest[kept-1].Value, High: highest[kept-1].Value, Shares: make([]float32, histogramBins)}
	if h.Low == h.High {
		h.Low, h.High = -lowest[0].Value, highest[0].Value
	}
	if h.Low == h.High {
		return nil
	}
	total := totalWeight(all)
	for _, o := range all {
		if h.Low <= o.value && o.value <= h.High {
			h.Shares[min(int(histogramBins*(o.value-h.Low)/(h.High-h.Low)), histogramBins-1)] += float32(o.weight / total)
		}
	}
	return h
}

func histogramOfCategories(all []observation) *model.Histogram {
	total, shares := totalWeight(all), map[uint32]float64{}
	for _, o := range all {
		shares[uint32(o.value)] += o.weight / total
	}
	commonest := slices.SortedFunc(maps.Keys(shares), func(a, b uint32) int {
		return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a, b))
	})
	h := &model.Histogram{Categories: commonest[:min(len(commonest), feature.MostCategories)]}
	slices.Sort(h.Categories)
	for _, category := range h.Categories {
		h.Shares = append(h.Shares, float32(shares[category]))
	}
	return h
}
