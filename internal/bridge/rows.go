package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/effect"
)

// Contributions returns a reply that names the parts of a table's model. Its array has what each adds to each score of each row.
func Contributions(public *descent.Model, rows *dataset.Dataset) (reply Reply, err error) {
	m := model.Of(public)
	if m.Fit.ByLabel {
		return reply, errors.New("explain would have a column for every label and effect; descent predict --explain gives those of each row's best label")
	}
	a, t, k := effect.NewAttribution(m), m.Schema.Coding().Table, m.Scores()
	means := make([]float64, len(a.Amounts))
	for place, part := range a.Parts {
		reply.Names = append(reply.Names, part.Name(t))
		if at := slices.IndexFunc(m.Parts, func(s model.PartSummary) bool { return s.Part == part }); at >= 0 {
			copy(means[place*k:], m.Parts[at].Means)
		}
	}
	if t.HasOffset() {
		reply.Names = append(reply.Names, t.OffsetName())
	}
	var all []float64
	for _, b := range block.Of(rows).All() {
		if m.Fit.DoublePrecision {
			b = b.Double()
		}
		for i := range b.Len() {
			a.Attribute(b.Row(i))
			all = append(all, a.Amounts...)
			if floats.Sub(all[len(all)-len(means):], means); t.HasOffset() {
				all = append(all, b.OffsetOf(i))
			}
		}
	}
	reply.Arrays = [][]byte{kernel.Bytes(all)}
	return reply, nil
}

// WithAllFeatures returns a model that cannot score, but whose schema has every index in order. Of hashes it has only its own.
func WithAllFeatures(public *descent.Model) *descent.Model {
	m := *model.Of(public)
	coding, indices := m.Schema.Coding(), slices.Clone(m.Schema.Indices())
	for index := uint32(0); int64(index) < coding.Size() && !coding.IsHash(index); index++ {
		indices = append(indices, index)
	}
	slices.Sort(indices)
	plain := *coding
	plain.CountsUnseen = false
	m.Schema = feature.NewSchema(slices.Compact(indices), plain)
	return model.Wrap[descent.Model](&m)
}

// FeatureNames returns those of WithAllFeatures. The features of a curve or a pair are numbered.
func FeatureNames(public *descent.Model) (names []string) {
	schema := model.Of(WithAllFeatures(public)).Schema
	naming, seen := schema.Coding().DistinctNaming(), map[string]int{}
	for _, index := range schema.Indices() {
		name := naming.Name(index)
		if _, isOfShape := schema.Coding().ShapeOf(index); isOfShape {
			seen[name]++
			name = fmt.Sprintf("%s[%d]", name, seen[name])
		}
		names = append(names, name)
	}
	return names
}

// Features returns a reply whose arrays are those of a CSR matrix, and then its shape.
func Features(m *descent.Model, rows *dataset.Dataset) (Reply, error) {
	starts := []int64{0}
	var entries feature.Entries
	features := matrix.First(model.Of(m).Schema.Len())
	for _, b := range block.Of(rows).All() {
		for exact, i := b.Double(), 0; i < b.Len(); i++ {
			block.AppendDecoded(&entries, exact.Row(i), features)
			starts = append(starts, int64(len(entries.Index)))
		}
	}
	shape := []int64{int64(rows.Rows()), int64(len(features))}
	return Reply{Arrays: [][]byte{kernel.Bytes(entries.Value), kernel.Bytes(entries.Index), kernel.Bytes(starts), kernel.Bytes(shape)}}, nil
}

// DescribePath returns a reply that describes a path's first model, and names its features. The arrays have the penalty, the
// objective and the bound of each model; their intercepts; and their coefficients.
func DescribePath(lambdas []float64, models []*model.Model) (reply Reply, err error) {
	reply.Model = &Description{Fit: models[0].Fit}
	if models[0].Schema.Coding().IsNamed() {
		if reply.Names, err = model.Wrap[descent.Model](models[0]).FeatureNames(); err != nil {
			return reply, err
		}
	}
	var proofs, intercepts, all []float64
	for k, m := range models {
		proofs, intercepts = append(proofs, lambdas[k], m.Fit.Objective, *cmp.Or(m.Fit.LowerBound, new(math.NaN()))), append(intercepts, m.Intercepts()...)
		for score := range m.Scores() {
			coefficients, err := model.Wrap[descent.Model](m).Coefficients(score)
			if err != nil {
				return reply, err
			}
			all = append(slices.Grow(all, len(coefficients)*((len(models)-k)*m.Scores()-score)), coefficients...)
		}
	}
	reply.Arrays = [][]byte{kernel.Bytes(proofs), kernel.Bytes(intercepts), kernel.Bytes(all)}
	return reply, nil
}
