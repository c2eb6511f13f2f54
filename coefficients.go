package descent

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/export"
	"github.com/descent/descent/internal/model"
)

// Intercepts returns b for each score. A regression and a model of two classes have one
// score, and other models one for each class or label. A kernel's has an intercept for each pair of classes, and no weights.
func (m *Model) Intercepts() []float64 { return m.model().Intercepts() }

// Weights yields the nonzero weights of a score, by the names of their features.
// Like the intercepts, they apply to numbers in the units of the file. A table's curves, calendar
// and pairs have no such weights: see [Model.Effects].
func (m *Model) Weights(score int) iter.Seq2[string, float64] { return m.model().Terms(score) }

// Coefficients returns all the weights of a score, zeros included, in the units of the data.
//
// For a model of a matrix, element j is the weight of column j. For LIBSVM data it is that
// of index j+1, or of index j if the data has an index 0. For a table the order is that of
// its columns, and [Model.FeatureNames] says what each element is.
func (m *Model) Coefficients(score int) ([]float64, error) {
	if scores := m.model().Scores(); score < 0 || score >= scores {
		return nil, fmt.Errorf("there is no score %d: the model has %s, counted from 0", score, text.Plural(scores, "score"))
	}
	first, count, err := m.indexRange()
	if err := cmp.Or(m.model().NeedWeights("Coefficients"), err); err != nil {
		return nil, err
	}
	coefficients := make([]float64, count)
	if inner := m.model(); !inner.Schema.Coding().IsNamed() { // there are no units to undo
		for j, index := range inner.Schema.Indices() {
			coefficients[index-first] = inner.Weight(j, score)
		}
		return coefficients, nil
	}
	terms, _ := m.model().InFileUnits(score)
	for _, term := range terms {
		coefficients[term.Index-first] = term.Weight
	}
	return withoutShapes(m, coefficients), nil
}

// FeatureNames returns the name of each element of [Model.Coefficients], as [Model.Weights] has it.
func (m *Model) FeatureNames() ([]string, error) {
	first, count, err := m.indexRange()
	if err != nil {
		return nil, err
	}
	names := make([]string, count)
	for k := range names {
		names[k] = m.model().Schema.Coding().Name(first + uint32(k))
	}
	return withoutShapes(m, names), nil
}

// withoutShapes takes a list with an element for each index, and removes those of curves and pairs.
func withoutShapes[T any](m *Model, byIndex []T) []T {
	if t := m.model().Schema.Coding().Table; t != nil {
		first, end := t.ShapeIndices()
		return slices.Delete(byIndex, int(first), int(end))
	}
	return byIndex
}

// mostCoefficients keeps a small model with a few large indices from asking for gigabytes.
const mostCoefficients = 1 << 27

// indexRange returns the indices that Coefficients has an element for.
func (m *Model) indexRange() (first uint32, count int64, err error) {
	schema := m.model().Schema
	if coding := schema.Coding(); coding.IsNamed() {
		count = coding.Size()
	} else {
		first, count = schema.MatrixColumns()
	}
	if count > mostCoefficients {
		return 0, 0, fmt.Errorf("the model has %d indices, too many to list; Weights yields those that are not 0", count)
	}
	return first, count, nil
}

// ExportONNX writes the model as an ONNX graph, or says what a graph cannot express.
func (m *Model) ExportONNX(w io.Writer) error { return export.ONNX(w, m.model()) }

// ExportJSON writes the model as JSON, with all that another program needs to score rows.
func (m *Model) ExportJSON(w io.Writer) error { return export.JSON(w, m.model()) }

// Compact returns the model with only what scoring needs. It scores the same, and its file has no zero weights and no learner's state.
func (m *Model) Compact() *Model { return model.Wrap[Model](m.model().Compact()) }

// ExportLIBLINEAR writes the model for liblinear-predict, or says what that cannot express.
func (m *Model) ExportLIBLINEAR(w io.Writer) error { return export.LIBLINEAR(w, m.model()) }

// ExportLIBSVM writes a kernel's model for svm-predict, or says what that cannot express.
func (m *Model) ExportLIBSVM(w io.Writer) error { return export.LIBSVM(w, m.model()) }

// Support returns the places among the training rows of a kernel's support vectors, class by class, and their coefficients. Each
// has one against each other class in turn, as in LIBSVM, or just one in a regression. It returns nil for other models.
func (m *Model) Support() (rows []int, coefficients [][]float64) {
	for v, i := m.model().Machine, 0; v != nil && i < len(v.Rows); i++ {
		rows, coefficients = append(rows, int(v.Rows[i])), append(coefficients, slices.Clone(v.Coefficients[i*v.Others():][:v.Others()]))
	}
	return rows, coefficients
}
