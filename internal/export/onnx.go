package export

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/feature/onnx"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// The formats that a refusal may point to.
var (
	toJSON = option.Name("ExportJSON")
	toONNX = option.Name("ExportONNX")
)

// notDense returns the refusal of a format that lists every weight, for a model that has no such list.
func notDense(m *model.Model) error {
	if m.Machine != nil {
		return option.Errorf("a %s; use %s or %s", option.Name("Kernel"), option.Name("ExportLIBSVM"), toJSON)
	}
	return option.Errorf("sparse weights for many labels; use %s", toJSON)
}

// ONNX writes a model as a graph that computes in double precision, or says what
// a graph cannot express.
func ONNX(w io.Writer, m *model.Model) error {
	if err := cmp.Or(checkONNX(m), checkNoLaterNames(m)); err != nil {
		return fmt.Errorf("an ONNX graph cannot express %w", err)
	}
	g := &onnxModel{Graph: &onnx.Graph{}, Model: m}
	terms, err := g.terms()
	if err != nil {
		return fmt.Errorf("an ONNX graph cannot express %w", err)
	}
	intercepts := g.Constant(m.Weights[len(m.Weights)-m.Scores():], int64(m.Scores()))
	g.outputs(g.Op("Add", g.Op("Sum", terms...), intercepts))
	file := g.Encode()
	if len(file) > math.MaxInt32 {
		return errors.New("an ONNX file cannot hold over 2 GiB of weights")
	}
	_, err = w.Write(file)
	return err
}

func checkONNX(m *model.Model) error {
	coding := m.Schema.Coding()
	switch t := coding.Table; {
	case !m.IsDense():
		return notDense(m)
	case coding.VW != nil:
		return option.Errorf("named VW features; use %s", toJSON)
	case coding.HashBits > 0:
		return option.Errorf("hashed features; train without %s or %s", option.Name("HashBits"), option.Name("Learner"))
	case m.Schema.Len() == 0:
		return errors.New("a model with no features")
	case t == nil:
		return nil
	case t.Crosses != nil:
		return fmt.Errorf("the cross of %s and %s; train without it", text.Quote(t.Columns[t.Crosses[0][0]].Name), text.Quote(t.Columns[t.Crosses[0][1]].Name))
	}
	return nil
}

type onnxModel struct {
	*onnx.Graph
	*model.Model
}

// matrix takes LIBSVM features, from index 1 unless training saw index 0.
func (g *onnxModel) matrix() string {
	indices := g.Schema.Indices()
	first, width := g.Schema.MatrixColumns()
	columns := make([]int64, len(indices))
	for j, index := range indices {
		columns[j] = int64(index - first)
	}
	n, k := int64(len(columns)), int64(g.Scores())
	used := g.OpOnAxis(1, "Gather", g.Input("features", onnx.Float, width), g.Constant(columns, n))
	return g.Op("MatMul", g.Cast(used, onnx.Double), g.Constant(g.Weights[:n*k], n, k))
}

// reserved matches the names of the outputs, and of the values within the graph.
var reserved = regexp.MustCompile(`^(label|probabilities|score|prediction|descent/\d+)$`)

// inputName returns a column's name, changed if the graph has another use for it.
func inputName(t *feature.Table, column string) string {
	name := column
	isTaken := func(other feature.Column) bool { return other.Name == name && name != column }
	for reserved.MatchString(name) || slices.ContainsFunc(t.Columns, isTaken) {
		name += "_input"
	}
	return name
}

// terms returns the parts whose sum is the scores, less their intercepts.
func (g *onnxModel) terms() (terms []string, err error) {
	t := g.Schema.Coding().Table
	if t == nil {
		terms = []string{g.matrix()}
		if g.Fit.HasOffset {
			terms = append(terms, g.Cast(g.Input("offset", onnx.Float, 1), onnx.Double))
		}
		return terms, nil
	}
	inputFor := func(column string) string { return inputName(t, column) }
	terms, refused := t.AddToGraph(feature.Graph{Graph: g.Graph, InputFor: inputFor, WeightsOf: g.WeightsOf, Scores: int64(g.Scores())})
	if refused != nil {
		return nil, option.Errorf("the %s column %s; train with %s, or serve the model from Go",
			refused.Kind, text.Quote(refused.Name), option.Set("Ignore", text.Argument(refused.Name)))
	}
	return terms, nil
}

func (g *onnxModel) outputs(scores string) {
	classes := int64(len(g.Classes()))
	if classes == 0 {
		if g.Loss.Traits().Link == loss.Log {
			scores = g.Op("Exp", scores)
		}
		last := len(g.Weights) - 1
		element := onnx.ElementFor(g.Weights[last], floats.Norm(g.Weights[:last], 2))
		g.Output("prediction", g.Cast(g.Flatten(scores), element), element)
		return
	}
	logits := scores
	if c := g.Fit.Calibration; c != nil {
		logits = g.Op("Add", g.Op("Mul", scores, g.Scalar(c.Slope)), g.Constant(c.Offsets, int64(len(c.Offsets))))
	}
	if classes == 2 {
		logits = g.Op("Mul", logits, g.Constant([]float64{0, 1}, 2))
	}
	labels, element := g.labels()
	best := g.Flatten(g.OpOnAxis(1, "ArgMax", logits))
	if threshold := g.Fit.Threshold; threshold != nil {
		decision := scores
		if g.HasProbabilities() {
			decision = g.OpOnAxis(1, "Gather", g.Op("Softmax", logits), g.Constant([]int64{1}, 1))
		}
		best = g.Flatten(g.Cast(g.Op("Greater", decision, g.Scalar(*threshold)), onnx.Int64))
	}
	g.Output("label", g.Op("Gather", g.Constant(labels, classes), best), element)
	switch {
	case g.HasProbabilities():
		g.Output("probabilities", g.Cast(g.Op("Softmax", logits), onnx.Float), onnx.Float, classes)
	case classes == 2:
		g.Output("score", g.Cast(g.Flatten(scores), onnx.Float), onnx.Float)
	default:
		g.Output("score", g.Cast(scores, onnx.Float), onnx.Float, classes)
	}
}

// labels returns the classes as integers, if they all are, and else as strings.
func (g *onnxModel) labels() (labels any, element int64) {
	var whole []int64
	for _, class := range g.Classes() {
		n, err := strconv.ParseInt(class, 10, 64)
		whole = append(whole, n)
		if err != nil || strconv.FormatInt(n, 10) != class {
			return g.Classes(), onnx.String
		}
	}
	return whole, onnx.Int64
}
