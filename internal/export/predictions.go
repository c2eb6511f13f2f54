package export

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/model"
)

// Predictions writes a model's predictions as CSV, one line for each row.
type Predictions struct {
	model   *model.Model
	out     *csv.Writer
	classes []string // as cells
	started bool
}

// NewPredictions returns a writer that has written nothing yet.
func NewPredictions(w io.Writer, m *model.Model) *Predictions {
	p := &Predictions{model: m, out: csv.NewWriter(w)}
	for _, class := range m.Classes() {
		p.classes = append(p.classes, cell(class))
	}
	return p
}

// cell keeps a spreadsheet from running text as a formula, by the apostrophe
// that marks text there. A number is left alone.
func cell(s string) string {
	trimmed := strings.TrimLeft(s, " ")
	if trimmed == "" || !strings.ContainsAny(trimmed[:1], "=+-@\t\r\n") {
		return s
	}
	if x, err := strconv.ParseFloat(s, 64); err == nil && !math.IsInf(x, 0) {
		return s
	}
	return "'" + s
}

func (p *Predictions) header() []string {
	names := []string{"prediction"}
	if !p.model.HasProbabilities() {
		return append(names, "score")
	}
	for _, class := range p.model.Classes() {
		names = append(names, "p_"+class)
	}
	return names
}

// Write writes and flushes the predictions for some more rows.
func (p *Predictions) Write(data *block.Set) error {
	m, k := p.model, p.model.Scores()
	scored, err := m.Score(data)
	if err != nil {
		return err
	}
	if !p.started && data.Rows() > 0 {
		p.started = true
		_ = p.out.Write(p.header()) // a failure stays in out.Error
	}
	var record []string
	probabilities := make([]float64, len(p.classes))
	for b, scores := range scored {
		for i := range b.Len() {
			numbers := scores[i*k:][:k]
			record = append(record[:0], p.classes[m.Class(numbers)])
			if m.HasProbabilities() {
				m.Probabilities(probabilities, numbers)
				numbers = probabilities
			}
			for _, x := range numbers {
				record = append(record, strconv.FormatFloat(x, 'g', -1, 64))
			}
			_ = p.out.Write(record)
		}
	}
	p.out.Flush()
	return p.out.Error()
}
