package modelfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/spec"
)

// A header describes the arrays that make up the body.
type header struct {
	Fit    spec.Fit     `json:"fit"`
	Schema schemaHeader `json:"schema"`
	// Entries counts those of the sparse weights or the support vectors.
	Entries        int                 `json:"entries,omitempty"`
	Machine        *model.Machine      `json:"machine,omitempty"`
	Stream         *model.Stream       `json:"stream,omitempty"`
	Histories      []model.History     `json:"histories,omitempty"`
	Parts          []model.PartSummary `json:"parts,omitempty"`
	Inference      *model.Inference    `json:"inference,omitempty"`
	Intervals      *model.Intervals    `json:"intervals,omitempty"`
	Residuals      *model.Residuals    `json:"residuals,omitempty"`
	TrainingScores []float64           `json:"training_scores,omitempty"`
	ColumnNames    []string            `json:"column_names,omitempty"`
	Indicator      *model.Indicator    `json:"indicator,omitempty"`
}

type schemaHeader struct {
	feature.Coding
	Features int `json:"features"`
}

// describe splits a model into a header, and the pieces of a body of some length.
func describe(m *model.Model) (_ header, body iter.Seq[[]byte], length int) {
	if m.Fit.L1 > 0 && m.Stream == nil {
		m = m.WithoutZeros(true)
	}
	indices, coding := m.Schema.Indices(), *m.Schema.Coding()
	weights, steps := slices.Values([][]float64{m.Weights}), slices.Values([][]float32{})
	if length = 4*len(indices) + 8*len(m.Weights); m.Stream != nil {
		length = 4*len(indices) + (len(indices)+1)*(8*m.Scores()+4*m.Stream.StepsFor(m.Scores()))
		if steps = slices.Values([][]float32{m.Stream.Steps}); m.Stream.LiveSteps != nil {
			weights, steps = m.Stream.LiveWeights, m.Stream.LiveSteps
		}
	}
	var rest [][]byte
	entries := 0
	if s := sparseOf(m); s != nil {
		rest, entries = [][]byte{kernel.Bytes(s.Starts), kernel.Bytes(s.Index), kernel.Bytes(s.Value)}, len(s.Index)
	}
	if v := m.Machine; v != nil {
		rest = append(rest, kernel.Bytes(v.Rows), kernel.Bytes(v.Coefficients))
	}
	for _, array := range rest {
		length += len(array)
	}
	body = func(yield func([]byte) bool) {
		_ = yield(kernel.Bytes(indices)) && yieldBytes(yield, weights) && yieldBytes(yield, steps) && !slices.ContainsFunc(rest, func(array []byte) bool { return !yield(array) })
	}
	return header{
		Fit: m.Fit, Schema: schemaHeader{coding, len(indices)}, Entries: entries, Machine: m.Machine, Stream: m.Stream, Histories: m.Histories, Parts: m.Parts,
		Inference: m.Inference, Intervals: m.Intervals, Residuals: m.Residuals, TrainingScores: m.TrainingScores, ColumnNames: m.ColumnNames, Indicator: m.Indicator,
	}, body, length
}

// sparseOf returns the sparse weights or the support vectors of a model that has either.
func sparseOf(m *model.Model) *model.Sparse {
	if m.Machine != nil {
		return m.Machine.Vectors
	}
	return m.ByFeature
}

func yieldBytes[T kernel.Number](yield func([]byte) bool, pieces iter.Seq[[]T]) bool {
	for piece := range pieces {
		if !yield(kernel.Bytes(piece)) {
			return false
		}
	}
	return true
}

// decode undoes describe. A checksum shows only that a file is as it was
// written, so this checks everything that scoring relies on.
func decode(headerJSON, body []byte) (*model.Model, error) {
	var h header
	if err := json.Unmarshal(headerJSON, &h); err != nil {
		return nil, err
	}
	m := &model.Model{
		Fit: h.Fit, Machine: h.Machine, Stream: h.Stream, Histories: h.Histories, Parts: h.Parts, Inference: h.Inference,
		Intervals: h.Intervals, Residuals: h.Residuals, TrainingScores: h.TrainingScores, ColumnNames: h.ColumnNames, Indicator: h.Indicator,
	}
	var err error
	if m.Loss, err = model.LossOf(m.Fit); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkClasses(m), checkKind(m)); err != nil {
		return nil, err
	}
	if t, c := m.Fit.Tuning, m.Fit.Calibration; t != nil && !isValidTuning(t) ||
		c != nil && (len(c.Offsets) != m.Scores() || m.Classes() == nil) || len(m.Histories) > m.Scores() {
		return nil, errors.New("its tuning, calibration or history does not match it")
	}
	if err := h.Schema.Restore(); err != nil {
		return nil, err
	}
	n, arrays := h.Schema.Features, &arrayReader{rest: body, isValid: true}
	indices := take[uint32](arrays, n)
	if arrays.isValid {
		arrays.readScorer(m, n, h.Entries)
	}
	if !arrays.isValid || len(arrays.rest) > 0 || m.Stream != nil && (!h.Schema.TakesNewNames() || !m.Stream.IsValidFor(n, len(m.Classes()))) ||
		h.Schema.CountsUnseen && m.Machine == nil {
		return nil, errors.New("its size does not match its features")
	}
	if arrays.hasInfinity {
		return nil, errors.New("a weight is not finite")
	}
	m.Schema = feature.NewSchema(indices, h.Schema.Coding)
	if !m.Schema.Distinct() || n > 0 && int64(slices.Max(indices)) >= h.Schema.Size() {
		return nil, errors.New("a feature's index is repeated or unknown")
	}
	if slices.ContainsFunc(m.Parts, func(s model.PartSummary) bool { return !s.IsValid(m) }) {
		return nil, errors.New("its summary of the columns does not match it")
	}
	if t := m.Fit.Threshold; t != nil && model.CheckThreshold(*t, m.IsBinary() || m.Fit.MultiLabel, m.HasProbabilities()) != nil {
		return nil, errors.New("its threshold does not suit it")
	}
	if m.Fit.HasOffset && m.Scores() > 1 || !m.HasValidIntervals() || m.Fit.MeasuredClass != "" && len(m.Classes()) != 2 {
		return nil, errors.New("its offset, intervals or measured class do not suit it")
	}

	return m, nil
}

// An arrayReader takes one array after another from a body.
type arrayReader struct {
	rest                 []byte
	isValid, hasInfinity bool
}

// take returns nil, and leaves the reader invalid, if there are too few numbers.
func take[T uint32 | float32 | float64](r *arrayReader, n int) []T {
	if r.isValid = r.isValid && 0 <= n && n <= len(r.rest)/kernel.SizeOf[T](); !r.isValid {
		return nil
	}
	array := make([]T, n)
	r.rest = r.rest[copy(kernel.Bytes(array), r.rest):]
	r.hasInfinity = r.hasInfinity || slices.ContainsFunc(array, func(x T) bool { return !(math.Abs(float64(x)) <= math.MaxFloat64) })
	return array
}

// readScorer gives a model of some number of features its arrays.
func (r *arrayReader) readScorer(m *model.Model, features, entries int) {
	takeSparse := func(rows, columns int) *model.Sparse {
		s := &model.Sparse{Starts: take[uint32](r, rows+1), Index: take[uint32](r, entries), Value: take[float64](r, entries)}
		r.isValid = r.isValid && s.IsValid(columns)
		return s
	}
	switch v := m.Machine; {
	case v != nil:
		vectors := 0
		for _, size := range v.Sizes {
			vectors, r.isValid = vectors+size, r.isValid && 0 <= size && size <= len(r.rest)
		}
		m.Weights, v.Vectors = take[float64](r, v.Pairs()), takeSparse(vectors, features)
		v.Rows, v.Coefficients = take[uint32](r, vectors), take[float64](r, vectors*v.Others())
	case m.Fit.ByLabel:
		m.Weights, m.ByFeature = take[float64](r, m.Scores()), takeSparse(features, m.Scores())
	default:
		if m.Weights = take[float64](r, (features+1)*m.Scores()); m.Stream != nil {
			m.Stream.Steps = take[float32](r, (features+1)*m.Stream.StepsFor(m.Scores()))
		}
	}
}

// checkKind refuses a model that has the parts of more than one kind, or too few of its own.
func checkKind(m *model.Model) error {
	fit, k := &m.Fit, model.KernelOf(&m.Fit)
	isValid := (fit.ByLabel || !fit.MultiLabel) && (fit.Kernel != "") == (m.Machine != nil)
	if fit.ByLabel || m.Machine != nil {
		isValid = isValid && m.Stream == nil && m.Parts == nil && !fit.HasOffset && (!fit.ByLabel || m.Machine == nil && fit.Calibration == nil)
	}
	if m.Machine != nil {
		isValid = isValid && len(m.Machine.Sizes) == max(1, len(m.Classes())) && k.Gamma > 0 && (k.IsRadial || 0 < k.Degree && k.Degree <= model.MaxDegree)
	}
	if !isValid || m.Indicator != nil && (!fit.MultiLabel || m.Indicator.Columns > 1<<24) {
		return errors.New("it is of no known kind")
	}
	return nil
}

func checkClasses(m *model.Model) error {
	classes, l := m.Classes(), m.Loss
	distinct := len(slices.Compact(slices.Sorted(slices.Values(classes))))
	if l.Traits().Classes && distinct == len(classes) && 2 <= distinct && (distinct <= model.MaxClasses || m.Fit.ByLabel) ||
		!l.Traits().Classes && classes == nil && !m.Fit.ByLabel {
		return nil
	}
	return fmt.Errorf("its classes do not suit the %s loss", l.Name())
}

func isValidTuning(t *spec.Tuning) bool {
	places := []int{t.Best}
	for _, choice := range t.Choices {
		places = append(places, choice.Trial)
	}
	return slices.Min(places) >= 0 && slices.Max(places) < len(t.Curve)
}
