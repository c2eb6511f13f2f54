package bridge

import (
	"bytes"
	"slices"

	"github.com/descent/descent"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/effect"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// A Description is what Python needs to know of a model, besides its file and its coefficients.
type Description struct {
	Fit spec.Fit `json:"fit"`

	Intercepts []float64 `json:"intercepts"`
	// Scores counts a row's. Width is the number of a matrix's columns, or of a table's Features.
	Scores int `json:"scores"`
	Width  int `json:"width"`
	// Sizes is a kernel's, as in its model.Machine.
	Sizes []int `json:"sizes"`
	// Input is "matrix" (which LIBSVM data is too), "table" or "vw".
	Input            string `json:"input"`
	HasProbabilities bool   `json:"has_probabilities"`
	HasLogLink       bool   `json:"has_log_link"`

	Inference model.Inference `json:"inference"`
	// Parameters are those that would fit the model again. ColumnNames are a matrix's, if it had any.
	Parameters  map[string]any   `json:"parameters"`
	ColumnNames []string         `json:"column_names"`
	Indicator   *model.Indicator `json:"indicator"`
	// HasShapes says that the Features leave out some of the model: a table's curves, calendar, codes or pairs.
	HasShapes bool `json:"has_shapes"`
	// Columns, Features and Effects are a table's.
	Columns  []Column        `json:"columns"`
	Features []string        `json:"features"`
	Effects  []effect.Effect `json:"effects"`
}

// A Column says what became of one of a table's.
type Column struct {
	Name string `json:"name"`
	Use  string `json:"use"`
	// IsInput is false for the target, the weight, the frequency and the group.
	IsInput bool `json:"is_input"`
}

// Describe returns a reply whose first array is a model's file. The others are each score's coefficients; or those of a model that
// is fitted by label, as a CSR matrix; or a kernel's support vectors' rows and coefficients.
func Describe(public *descent.Model) (reply Reply, err error) {
	m := model.Of(public)
	d := &Description{
		Fit: m.Fit, Intercepts: m.Intercepts(), Scores: m.Scores(), Input: "matrix", Inference: m.Infer(),
		HasProbabilities: m.HasProbabilities(), HasLogLink: m.Loss.Traits().Link == loss.Log,
		Parameters: parametersOf(m), ColumnNames: m.ColumnNames, Indicator: m.Indicator,
	}
	switch coding := m.Schema.Coding(); {
	case coding.Table != nil:
		d.describeColumns(m)
	case coding.IsNamed():
		d.Input = "vw"
	default:
		_, columns := m.Schema.MatrixColumns()
		d.Width = int(columns)
	}

	var file bytes.Buffer
	const usualHeader = 1 << 14
	file.Grow(usualHeader + 4*m.Schema.Len() + 8*len(m.Weights))
	if err := public.Write(&file); err != nil {
		return reply, err
	}
	reply = Reply{Model: d, Arrays: [][]byte{file.Bytes()}}
	switch v := m.Machine; {
	case v != nil:
		d.Sizes, reply.Arrays = v.Sizes, append(reply.Arrays, kernel.Bytes(v.Rows), kernel.Bytes(v.Coefficients))
		return reply, nil
	case m.Fit.ByLabel:
		s := d.describeSparse(m)
		reply.Arrays = append(reply.Arrays, kernel.Bytes(s.Value), kernel.Bytes(s.Index), kernel.Bytes(s.Starts))
		return reply, nil
	}

	coefficients := make([][]float64, m.Scores())
	for score := range coefficients {
		if coefficients[score], err = public.Coefficients(score); err != nil {
			return reply, err
		}
	}
	if d.Input == "table" {
		d.nameFeatures(m, coefficients)
	}
	for _, ofScore := range coefficients {
		reply.Arrays = append(reply.Arrays, kernel.Bytes(ofScore))
	}
	return reply, nil
}

// describeSparse returns a row of coefficients for each label. A table's has a column for each feature that any label uses.
func (d *Description) describeSparse(m *model.Model) *model.Sparse {
	s, columnOf := model.NewSparse(), map[uint32]uint32{}
	first, _ := m.Schema.MatrixColumns()
	for score := range m.Scores() {
		terms, _ := m.InFileUnits(score)
		for _, t := range terms {
			column, known := columnOf[t.Index]
			if d.Input == "matrix" {
				column = t.Index - first
			} else if !known {
				column, d.Features = uint32(len(d.Features)), append(d.Features, m.Schema.Coding().Name(t.Index))
				columnOf[t.Index], d.Width = column, len(d.Features)
			}
			s.Index, s.Value = append(s.Index, column), append(s.Value, t.Weight)
		}
		s.Starts = append(s.Starts, uint32(len(s.Index)))
	}
	return s
}

func (d *Description) describeColumns(m *model.Model) {
	t := m.Schema.Coding().Table
	d.Input, d.Effects = "table", effect.All(m)
	for at, c := range t.Columns {
		d.Columns = append(d.Columns, Column{c.Name, t.Use(at, true), at != t.Target && !t.IsWeight(at) && c.Why != feature.TheGroup})
	}
}

// nameFeatures also shortens the coefficients to those that it names. It leaves out unused hashes, which may be
// millions, and the weights of a column that has a curve or is in a pair, which are only some of its effect.
func (d *Description) nameFeatures(m *model.Model, coefficients [][]float64) {
	coding := m.Schema.Coding()
	firstShape, endOfShapes := coding.Table.ShapeIndices()
	d.HasShapes = firstShape < endOfShapes
	isShaped := coding.Table.ShapedColumns()
	for index := range coefficients[0] {
		if coding.IsHash(uint32(index)+endOfShapes-firstShape) && !slices.ContainsFunc(coefficients, func(ofScore []float64) bool { return ofScore[index] != 0 }) {
			continue
		}
		if at, found := coding.Table.PlaceOf(uint32(index)); found && isShaped[at] {
			continue
		}
		for _, ofScore := range coefficients {
			ofScore[len(d.Features)] = ofScore[index]
		}
		if index >= int(firstShape) { // the coefficients leave those out
			index += int(endOfShapes - firstShape)
		}
		d.Features = append(d.Features, coding.Name(uint32(index)))
	}
	for score := range coefficients {
		coefficients[score] = coefficients[score][:len(d.Features)]
	}
}

// Scores returns a reply whose array has the scores of each row in turn.
func Scores(public *descent.Model, rows *dataset.Dataset) (Reply, error) {
	scored, err := model.Of(public).Score(block.Of(rows))
	if err != nil {
		return Reply{}, err
	}
	var all []float64
	for _, scores := range scored {
		all = append(all, scores...)
	}
	return Reply{Arrays: [][]byte{kernel.Bytes(all)}}, nil
}

// Classes returns a reply whose array has each row's, for a model that [model.Model.Classify] takes.
func Classes(public *descent.Model, rows *dataset.Dataset) (Reply, error) {
	return Reply{Arrays: [][]byte{kernel.Bytes(model.Of(public).Classify(block.Of(rows)))}}, nil
}

// Intervals returns a reply whose array has the two ends for each row in turn.
func (r *Request) Intervals(public *descent.Model, rows *dataset.Dataset) (Reply, error) {
	predictions, err := public.Predict(rows)
	if err != nil {
		return Reply{}, err
	}
	var ends []float64
	for _, p := range predictions {
		lower, upper, err := public.IntervalOf(p, r.Level)
		if err != nil {
			return Reply{}, err
		}
		ends = append(ends, lower, upper)
	}
	return Reply{Arrays: [][]byte{kernel.Bytes(ends)}}, nil
}
