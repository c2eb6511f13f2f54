package export

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/loss"
)

// ONNX writes a model as a graph that computes in double precision, or says what
// a graph cannot express.
func ONNX(w io.Writer, m *model.Model) error {
	if err := checkONNX(m); err != nil {
		return fmt.Errorf("an ONNX graph cannot express %w", err)
	}
	g, k := &onnxModel{Model: m}, int64(m.Scores())
	var terms []string
	if t := m.Schema.Coding().Table; t == nil {
		terms = append(terms, g.matrix())
	} else {
		for at := range t.Columns {
			if t.IsFeature(at) {
				terms = append(terms, g.column(&t.Columns[at]))
			}
		}
	}
	g.outputs(g.op("Add", g.op("Sum", terms...), g.constant(m.Weights[len(m.Weights)-int(k):], k)))
	file := g.model()
	if len(file) > math.MaxInt32 {
		return errors.New("an ONNX file cannot hold over 2 GiB of weights")
	}
	_, err := w.Write(file)
	return err
}

func checkONNX(m *model.Model) error {
	coding := m.Schema.Coding()
	switch t := coding.Table; {
	case coding.VW != nil:
		return errors.New("named VW features; use --to json")
	case coding.HashBits > 0:
		return errors.New("hashed features; train without --hash-bits or --stream")
	case m.Schema.Len() == 0:
		return errors.New("a model with no features")
	case t == nil:
		return nil
	case t.Crosses != nil:
		return fmt.Errorf("the cross of %s and %s; train without it", text.Quote(t.Columns[t.Crosses[0][0]].Name), text.Quote(t.Columns[t.Crosses[0][1]].Name))
	}
	for at, c := range coding.Table.Columns {
		if coding.Table.IsFeature(at) && c.Kind != feature.Number && c.Kind != feature.Category {
			return fmt.Errorf("the %s column %s; train with --ignore %s, or serve the model from Go", c.Kind, text.Quote(c.Name), text.Argument(c.Name))
		}
	}
	return nil
}

type onnxModel struct {
	graph
	*model.Model
}

// weightsOf returns the weights of some indices, each one's scores in turn.
func (g *onnxModel) weightsOf(first, end uint32) []float64 {
	k := g.Scores()
	weights := make([]float64, int(end-first)*k)
	for index := first; index < end; index++ {
		if j, known := g.Schema.Feature(index); known {
			copy(weights[int(index-first)*k:], g.Weights[int(j)*k:][:k])
		}
	}
	return weights
}

// matrix takes LIBSVM features, from index 1 unless training saw index 0.
func (g *onnxModel) matrix() string {
	indices, span := g.Schema.Indices(), g.Schema.Span()
	first, columns := int64(min(1, span[0])), make([]int64, len(indices))
	for j, index := range indices {
		columns[j] = int64(index) - first
	}
	n, k := int64(len(columns)), int64(g.Scores())
	used := g.with(intAttribute("axis", 1), "Gather", g.input("features", onnxFloat, int64(span[1])+1-first), g.constant(columns, n))
	return g.op("MatMul", g.cast(used, onnxDouble), g.constant(g.Weights[:n*k], n, k))
}

// reserved matches the names of the outputs, and of the values within the graph.
var reserved = regexp.MustCompile(`^(label|probabilities|score|prediction|descent/\d+)$`)

// elementFor returns float, unless that would lose the differences among values
// that lie about a centre.
func elementFor(centre, spread float64) int64 {
	if math.Abs(centre) > 100*spread || spread > 1e30 || spread < 1e-30 {
		return onnxDouble
	}
	return onnxFloat
}

func (g *onnxModel) column(c *feature.Column) string {
	name, k := c.Name, int64(g.Scores())
	taken := func(other feature.Column) bool { return other.Name == name && name != c.Name }
	for reserved.MatchString(name) || slices.ContainsFunc(g.Schema.Coding().Table.Columns, taken) {
		name += "_input"
	}
	first, end := c.Indices()
	weights := g.weightsOf(first, end)
	if c.Kind == feature.Category {
		keys, rows := spellings(c, g.Schema.Coding().Table.MissingWords)
		row := g.node(mlDomain, "LabelEncoder", []string{g.input(name, onnxString, 1)}, g.fresh(),
			stringsAttribute("keys_strings", keys), intsAttribute("values_int64s", rows), intAttribute("default_int64", int64(end-first)))
		return g.op("Gather", g.constant(append(weights, make([]float64, k)...), int64(end-first)+1, k), g.flatten(row))
	}
	x := g.cast(g.input(name, elementFor(c.Mean, c.Scale), 1), onnxDouble)
	missing := g.op("IsNaN", x)
	for _, word := range g.Schema.Coding().Table.MissingWords {
		if r := cell.Number(cell.Trim([]byte(word))); r.Valid() {
			marker := r.Either()
			if elementFor(c.Mean, c.Scale) == onnxFloat {
				marker = float64(float32(marker))
			}
			missing = g.op("Or", missing, g.op("Equal", x, g.scalar(marker)))
		}
	}
	floats.Scale(1/c.Scale, weights[:k])
	term := g.op("Mul", g.op("Sub", g.op("Where", missing, g.scalar(c.Mean), x), g.scalar(c.Centre)), g.constant(weights[:k], k))
	if c.Flagged {
		term = g.op("Add", term, g.op("Mul", g.cast(missing, onnxDouble), g.constant(weights[k:], k)))
	}
	return term
}

// spellings lists each category under its name and the commonest variations, since
// a graph can only match strings exactly.
func spellings(c *feature.Column, missingWords []string) (keys []string, rows []int64) {
	names, listed := strings.Split(",NA,N/A,NaN,null,None,?,#N/A,<NA>", ","), map[string]bool{}
	names = append(names, missingWords...)
	for category := range uint32(c.Categories.Len()) {
		names = append(names, c.Categories.Name(category))
	}
	for _, name := range names {
		for _, key := range []string{name, " " + name, name + ".", strings.ToLower(name), strings.ToUpper(name)} {
			if category, known := c.Find(cell.Trim([]byte(key))); known && !listed[key] {
				keys, rows, listed[key] = append(keys, key), append(rows, int64(category)), true
			}
		}
	}
	return keys, rows
}

func (g *onnxModel) flatten(value string) string {
	return g.op("Reshape", value, g.constant([]int64{-1}, 1))
}

func (g *onnxModel) outputs(scores string) {
	classes := int64(len(g.Classes()))
	if classes == 0 {
		if g.Loss == (loss.Poisson{}) {
			scores = g.op("Exp", scores)
		}
		last := len(g.Weights) - 1
		element := elementFor(g.Weights[last], floats.Norm(g.Weights[:last], 2))
		g.output("prediction", g.cast(g.flatten(scores), element), element)
		return
	}
	logits := scores
	if c := g.Fit.Calibration; c != nil {
		logits = g.op("Add", g.op("Mul", scores, g.scalar(c.Slope)), g.constant(c.Offsets, int64(len(c.Offsets))))
	}
	if classes == 2 {
		logits = g.op("Mul", logits, g.constant([]float64{0, 1}, 2))
	}
	labels, element := g.labels()
	best := g.flatten(g.with(intAttribute("axis", 1), "ArgMax", logits))
	switch g.output("label", g.op("Gather", g.constant(labels, classes), best), element); {
	case g.HasProbabilities():
		g.output("probabilities", g.cast(g.op("Softmax", logits), onnxFloat), onnxFloat, classes)
	case classes == 2:
		g.output("score", g.cast(g.flatten(scores), onnxFloat), onnxFloat)
	default:
		g.output("score", g.cast(scores, onnxFloat), onnxFloat, classes)
	}
}

// labels returns the classes as integers, if they all are, and else as strings.
func (g *onnxModel) labels() (labels any, element int64) {
	var whole []int64
	for _, class := range g.Classes() {
		n, err := strconv.ParseInt(class, 10, 64)
		if whole = append(whole, n); err != nil || strconv.FormatInt(n, 10) != class {
			return g.Classes(), onnxString
		}
	}
	return whole, onnxInt64
}
