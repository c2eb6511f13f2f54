package modelfile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// A header describes the arrays that make up the body.
type header struct {
	Fit            spec.Fit            `json:"fit"`
	Schema         schemaHeader        `json:"schema"`
	Stream         *model.Stream       `json:"stream,omitempty"`
	Histories      []model.History     `json:"histories,omitempty"`
	Parts          []model.PartSummary `json:"parts,omitempty"`
	Inference      *model.Inference    `json:"inference,omitempty"`
	Intervals      *model.Intervals    `json:"intervals,omitempty"`
	Residuals      *model.Residuals    `json:"residuals,omitempty"`
	TrainingScores []float64           `json:"training_scores,omitempty"`
	ColumnNames    []string            `json:"column_names,omitempty"`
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
	if length = 4*len(indices) + 8*(len(indices)+1)*m.Scores(); m.Stream != nil {
		length += 4 * (len(indices) + 1) * m.Stream.StepsFor(m.Scores())
		if steps = slices.Values([][]float32{m.Stream.Steps}); m.Stream.LiveSteps != nil {
			weights, steps = m.Stream.LiveWeights, m.Stream.LiveSteps
		}
	}
	body = func(yield func([]byte) bool) {
		_ = yield(kernel.Bytes(indices)) && yieldBytes(yield, weights) && yieldBytes(yield, steps)
	}
	return header{
		Fit: m.Fit, Schema: schemaHeader{coding, len(indices)}, Stream: m.Stream, Histories: m.Histories, Parts: m.Parts,
		Inference: m.Inference, Intervals: m.Intervals, Residuals: m.Residuals, TrainingScores: m.TrainingScores, ColumnNames: m.ColumnNames,
	}, body, length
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
		Fit: h.Fit, Histories: h.Histories, Parts: h.Parts, Inference: h.Inference,
		Intervals: h.Intervals, Residuals: h.Residuals, TrainingScores: h.TrainingScores, ColumnNames: h.ColumnNames,
	}
	var err error
	if m.Loss, err = model.LossOf(m.Fit); err != nil {
		return nil, err
	}
	if err := checkClasses(m.Classes(), m.Loss); err != nil {
		return nil, err
	}
	if t, c := m.Fit.Tuning, m.Fit.Calibration; t != nil && !isValidTuning(t) ||
		c != nil && (len(c.Offsets) != m.Scores() || m.Classes() == nil) || len(m.Histories) > m.Scores() {
		return nil, errors.New("its tuning, calibration or history does not match it")
	}
	if err := h.Schema.Restore(); err != nil {
		return nil, err
	}
	n, steps := h.Schema.Features, 0
	m.Stream = h.Stream
	if m.Stream != nil {
		steps = m.Stream.StepsFor(m.Scores())
	}
	if n < 0 || n > len(body) || 4*n+(n+1)*(8*m.Scores()+4*steps) != len(body) || steps > 0 && (!h.Schema.TakesNewNames() || !m.Stream.IsValidFor(n, len(m.Classes()))) {
		return nil, errors.New("its size does not match its features")
	}
	indices := make([]uint32, n)
	state := make([]float32, (n+1)*steps)
	m.Weights = make([]float64, (n+1)*m.Scores())
	if steps > 0 {
		m.Stream.Steps = state
	}
	for _, array := range []any{indices, m.Weights, state} {
		used, err := binary.Decode(body, order, array)
		if err != nil {
			return nil, err
		}
		body = body[used:]
	}
	m.Schema = feature.NewSchema(indices, h.Schema.Coding)
	if !m.Schema.Distinct() || n > 0 && int64(slices.Max(indices)) >= h.Schema.Size() {
		return nil, errors.New("a feature's index is repeated or unknown")
	}
	if slices.ContainsFunc(m.Parts, func(s model.PartSummary) bool { return !s.IsValid(m) }) {
		return nil, errors.New("its summary of the columns does not match it")
	}
	if t := m.Fit.Threshold; t != nil && model.CheckThreshold(*t, len(m.Classes()), m.HasProbabilities()) != nil {
		return nil, errors.New("its threshold does not suit it")
	}
	if m.Fit.HasOffset && m.Scores() > 1 || !m.HasValidIntervals() || m.Fit.MeasuredClass != "" && len(m.Classes()) != 2 {
		return nil, errors.New("its offset, intervals or measured class do not suit it")
	}
	if slices.ContainsFunc(m.Weights, isNotFinite) || slices.ContainsFunc(state, isNotFinite) {
		return nil, errors.New("a weight is not finite")
	}
	return m, nil
}

func isNotFinite[T float32 | float64](x T) bool { return !(math.Abs(float64(x)) <= math.MaxFloat64) }

func checkClasses(classes []string, l loss.Loss) error {
	distinct := len(slices.Compact(slices.Sorted(slices.Values(classes))))
	if l.Traits().Classes && distinct == len(classes) && 2 <= distinct && distinct <= model.MaxClasses ||
		!l.Traits().Classes && classes == nil {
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
