package inference

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/solver/basis"
)

// A design is the features that have weights of their own. The indicators of a column's categories add
// up to the intercept's, so one, the reference, goes last, is found to depend on the others, and is dropped.
//
// The features are numbered as in the model, with the intercept last. The kept ones are made orthonormal
// under the information H, by Gram and Schmidt. If Q has the combinations that do that, H⁻¹ = Σ qqᵀ.
type design struct {
	model *model.Model
	// centring has taken large constants out of the features and out of fitted, which are the model's weights.
	centring basis.Centring
	fitted   []float64
	// isReference marks the references, and their products. against names the one for each other category.
	isReference []bool
	against     []string

	isKept []bool
	// isAdrift marks what is measured from a category whose own weight is infinite.
	isAdrift []bool
	// combinations has each q.
	combinations [][]float64
	// weights give the model's scores, by the kept features alone.
	weights []float64
}

func newDesign(m *model.Model, centring basis.Centring, fitted []float64, s sums) *design {
	n := len(m.Weights)
	d := &design{
		model: m, centring: centring, fitted: fitted, isReference: make([]bool, n), against: make([]string, n),
		isKept: make([]bool, n), isAdrift: make([]bool, n), weights: make([]float64, n),
	}
	d.findReferences(s.weights)
	order := d.all()
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(d.rankOf(a), d.rankOf(b)) })
	for _, r := range linalg.Regressions(s.information, order) {
		d.take(r)
	}
	return d
}

// rankOf puts the references last.
func (d *design) rankOf(j int) int {
	if d.isReference[j] {
		return 1
	}
	return 0
}

// all lists any intercept, and then the features in the order of the file.
func (d *design) all() (features []int) {
	if d.model.Fit.HasIntercept {
		features = append(features, d.model.Schema.Len())
	}
	return append(features, d.model.Schema.FileOrder()...)
}

// listed is all, without the references that were dropped.
func (d *design) listed() []int {
	return slices.DeleteFunc(d.all(), func(j int) bool { return d.isReference[j] && !d.isKept[j] })
}

func (d *design) rank() int { return len(d.combinations) }

func (d *design) name(j int) string {
	if j == d.model.Schema.Len() {
		return model.InterceptName
	}
	return d.model.Schema.Name(j)
}

// findReferences takes the weight of the rows that have each feature. One that none has is dropped quietly too.
func (d *design) findReferences(weights []float64) {
	schema := d.model.Schema
	c := schema.Coding()
	for at := 0; c.Table != nil && at < len(c.Table.Columns); at++ {
		if !c.Table.IsFeature(at) || c.Table.Columns[at].Categories == nil {
			continue
		}
		own, reference := referenceOf(&c.Table.Columns[at], schema, weights)
		for _, j := range own {
			d.isReference[j], d.against[j] = j == reference, schema.Name(reference)
		}
	}
	isReference := func(index uint32) bool {
		j, known := schema.Feature(index)
		return known && d.isReference[j]
	}
	for j, index := range schema.Indices() {
		if a, b, isProduct := c.Factors(index); weights[j] == 0 || isProduct && (isReference(a) || isReference(b)) {
			d.isReference[j] = true
		}
	}
}

// referenceOf returns the features of a column of categories that some rows have, and the one to measure from. That
// is the commonest. But of two values it is the first, so that the sign of an A/B test does not hang on the arms' sizes.
func referenceOf(c *feature.Column, schema *feature.Schema, weights []float64) (own []int, reference int) {
	first, end := c.Indices()
	values := 0
	for index := first; index < end; index++ {
		if j, known := schema.Feature(index); known && weights[j] > 0 {
			own = append(own, int(j))
			if c.Categories.Name(index-first) != cell.Missing {
				values++
			}
		}
	}
	switch {
	case own == nil:
		return nil, 0
	case values == 2:
		return own, own[0]
	}
	return own, slices.MaxFunc(own, func(a, b int) int { return cmp.Compare(weights[a], weights[b]) })
}

// take keeps a feature, unless it is a combination of the earlier ones. Those then take over its weight.
func (d *design) take(r linalg.Regression) {
	j, q := r.Column, r.Coefficients
	if r.IsCollinear() {
		floats.AddScaled(d.weights, d.fitted[j], r.Coefficients)
		return
	}
	d.isKept[j], q[j] = true, -1
	d.weights[j] += d.fitted[j]
	floats.Scale(-1/r.Left, q)
	d.combinations = append(d.combinations, q)
	if d.isReference[j] && d.against[j] != "" {
		d.keepReference(d.against[j])
	}
}

// keepReference is for a reference that does not depend on the others. With no intercept, that is so of the
// first column's. With one, it is so only if the category's rows have no curvature left, as its weight heads for infinity.
func (d *design) keepReference(name string) {
	for k := range d.against {
		if d.against[k] == name {
			d.against[k], d.isAdrift[k] = "", d.model.Fit.HasIntercept
		}
	}
	d.isAdrift[len(d.isAdrift)-1] = d.model.Fit.HasIntercept
}

// solve returns H⁻¹v, among the kept features.
func (d *design) solve(v []float64) []float64 {
	solution := make([]float64, len(v))
	for _, q := range d.combinations {
		floats.AddScaled(solution, floats.Dot(q, v), q)
	}
	return solution
}

// variances returns the diagonal of H⁻¹, in the file's units.
func (d *design) variances() []float64 {
	variances := make([]float64, len(d.weights))
	for _, q := range d.combinations {
		for j, part := range d.inFileUnits(d.centring.LeaveChange(q)) {
			variances[j] += part * part
		}
	}
	return variances
}

// inFileUnits restates some weights, which is a linear map.
func (d *design) inFileUnits(w []float64) []float64 {
	schema, restated := d.model.Schema, make([]float64, len(w))
	terms, shift := schema.Terms(func(j int) float64 { return w[j] })
	for _, t := range terms {
		if j, known := schema.Feature(t.Index); known {
			restated[j] = t.Weight
		}
	}
	restated[schema.Len()] = w[schema.Len()] + shift
	return restated
}
