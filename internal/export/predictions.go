package export

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/effect"
)

// Predictions writes a model's predictions as CSV, one line for each row.
type Predictions struct {
	// Margins adds each row's margin and slack, which need its label.
	Margins bool
	// Kept names the cells in the data's notes, which start each line.
	Kept []string
	// Explain adds so many of the largest contributions to the predicted class's score.
	Explain   int
	explainer *effect.Explainer

	probabilities []float64
	model         *model.Model
	out           *csv.Writer
	classes       []string // as cells
	started       bool
}

// NewPredictions returns a writer that has written nothing yet.
func NewPredictions(w io.Writer, m *model.Model) *Predictions {
	p := &Predictions{model: m, out: csv.NewWriter(w), probabilities: make([]float64, len(m.Classes()))}
	p.classes = cells(nil, m.Classes())
	return p
}

func cells(record, texts []string) []string {
	for _, s := range texts {
		record = append(record, asText(s))
	}
	return record
}

// asText keeps a spreadsheet from running text as a formula, by the apostrophe
// that marks text there. A number is left alone.
func asText(s string) string {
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
	names := append(cells(nil, p.Kept), "prediction")
	prefix := "score_"
	if p.model.HasProbabilities() {
		prefix = "p_"
	}
	if p.model.HasProbabilities() || p.model.Scores() > 1 {
		for _, class := range p.model.Classes() {
			names = append(names, prefix+class)
		}
	} else if p.classes != nil {
		names = append(names, "score")
	}
	if p.Margins {
		names = append(names, "margin", "slack")
	}
	for rank := range p.Explain {
		names = append(names, "feature_"+strconv.Itoa(rank+1), "contribution_"+strconv.Itoa(rank+1))
	}
	return names
}

func number(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

// Write writes and flushes the predictions for some more rows.
func (p *Predictions) Write(data *block.Set) error {
	k := p.model.Scores()
	scored, err := p.model.Score(data)
	if err != nil {
		return err
	}
	if !p.started && data.Rows() > 0 {
		p.started = true
		_ = p.out.Write(p.header()) // a failure stays in out.Error
	}
	var record []string
	kept := data.Notes().Kept
	for b, scores := range scored {
		for i := range b.Len() {
			record = cells(record[:0], kept[:len(p.Kept)])
			kept = kept[len(p.Kept):]
			record = p.appendPrediction(record, scores[i*k:][:k])
			if p.Margins {
				margin, err := p.model.Margin(data, b, i, scores[i])
				if err != nil {
					return err
				}
				record = append(record, number(margin), number(max(0, 1-margin)))
			}
			if p.Explain > 0 {
				record = p.appendReasons(record, b.Row(i), scores[i*k:][:k])
			}
			_ = p.out.Write(record)
		}
	}
	p.out.Flush()
	return p.out.Error()
}

func (p *Predictions) appendPrediction(record []string, scores []float64) []string {
	m := p.model
	if p.classes == nil {
		return append(record, number(m.Value(scores[0])))
	}
	class := m.Class(scores)
	if m.HasProbabilities() {
		m.Probabilities(p.probabilities, scores)
		scores = p.probabilities
	}
	record = append(record, p.classes[class])
	for _, x := range scores {
		record = append(record, number(x))
	}
	return record
}

func (p *Predictions) appendReasons(record []string, x kernel.Row, scores []float64) []string {
	if p.explainer == nil {
		p.explainer = effect.NewExplainer(p.model)
	}
	score := 0
	if len(scores) > 1 {
		score = p.model.Class(scores)
	}
	reasons := p.explainer.Explain(x, score)
	for rank := range p.Explain {
		if rank < len(reasons) {
			record = append(record, asText(p.explainer.Name(reasons[rank])), number(reasons[rank].Amount))
		} else {
			record = append(record, "", "")
		}
	}
	return record
}
