package export

import (
	"bufio"
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/base/rank"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/effect"
)

// Predictions writes a model's predictions, one line for each row.
type Predictions struct {
	// Margins adds each row's margin and slack, which need its label.
	Margins bool
	// Interval, if not nil, adds its ends.
	Interval *model.Interval
	// Kept names the cells in the data's notes, which start each line.
	Kept []string
	// Explain is how many of the largest contributions to the predicted class's score are added.
	Explain int
	// Top, if not 0, is how many of the likeliest classes take the place of a column for each.
	Top int

	items     []rank.Item
	explainer *effect.Explainer

	probabilities []float64
	model         *model.Model
	out           lineWriter
	started       bool
	width         int
}

// defaultTop is the Top of a model of many labels.
const defaultTop = 5

// NewPredictions returns a writer of CSV or of JSON Lines, which has written nothing yet.
func NewPredictions(w io.Writer, m *model.Model, asJSON bool) *Predictions {
	p := &Predictions{model: m, out: &csvLines{out: csv.NewWriter(w)}, probabilities: make([]float64, len(m.Classes()))}
	if m.Fit.ByLabel {
		p.Top = defaultTop
	}
	if asJSON {
		p.out = &jsonLines{out: bufio.NewWriter(w)}
	}
	return p
}

func (p *Predictions) header() []string {
	names := append(slices.Clone(p.Kept), "prediction")
	prefix := "score_"
	if p.model.HasProbabilities() {
		prefix = "p_"
	}
	switch {
	case p.Top > 0:
		for place := range min(p.Top, len(p.model.Classes())) {
			names = append(names, "label_"+strconv.Itoa(place+1), "score_"+strconv.Itoa(place+1))
		}
	case p.model.HasProbabilities() || p.model.Scores() > 1:
		for _, class := range p.model.Classes() {
			names = append(names, prefix+class)
		}
	case p.model.Classes() != nil:
		names = append(names, "score")
	}
	if p.Interval != nil {
		names = append(names, "lower", "upper")
	}
	if p.Margins {
		names = append(names, "margin", "slack")
	}
	for place := range p.Explain {
		names = append(names, "feature_"+strconv.Itoa(place+1), "contribution_"+strconv.Itoa(place+1))
	}
	return names
}

// Width returns the number of cells in a line.
func (p *Predictions) Width() int {
	if p.width == 0 {
		p.width = len(p.header())
	}
	return p.width
}

// Write writes and flushes the predictions for some more rows.
func (p *Predictions) Write(data *block.Set) error {
	k := p.model.Scores()
	scored, err := p.model.Score(data)
	if err != nil {
		return err
	}
	if !p.started && data.Rows() > 0 {
		p.started = true
		if err := p.out.start(p.header()); err != nil {
			return err
		}
	}
	kept, hashedNames := data.Notes().Kept, data.Notes().HashedNames
	for b, scores := range scored {
		for i := range b.Len() {
			for range p.Kept {
				p.out.text(kept[0])
				kept = kept[1:]
			}
			p.writePrediction(b.Row(i), scores[i*k:][:k])
			if p.Margins {
				margin, err := p.model.Margin(data, b, i, scores[i])
				if err != nil {
					return err
				}
				p.out.number(margin)
				p.out.number(max(0, 1-margin))
			}
			var names map[uint32]string
			if hashedNames != nil {
				names, hashedNames = hashedNames[0], hashedNames[1:]
			}
			if p.Explain > 0 {
				p.writeReasons(b.Row(i), b.OffsetOf(i), scores[i*k:][:k], names)
			}
			p.out.endLine()
		}
	}
	return p.out.flush()
}

func (p *Predictions) writePrediction(x kernel.Row, scores []float64) {
	m := p.model
	if m.Classes() == nil {
		p.out.number(m.Value(scores[0]))
		if p.Interval != nil {
			lower, upper := p.Interval.AroundRow(m.Value(scores[0]), m.SpreadSum(x))
			p.out.number(lower)
			p.out.number(upper)
		}
		return
	}
	if m.Fit.MultiLabel {
		p.writeLabels(scores)
	} else {
		p.out.text(m.Classes()[m.Class(scores)])
	}
	if p.Top > 0 {
		p.items = m.Top(p.items, scores, p.Top, p.probabilities)
		for _, item := range p.items {
			p.out.text(m.Classes()[item.At])
			p.out.number(item.Value)
		}
		return
	}
	if m.HasProbabilities() {
		m.Probabilities(p.probabilities, scores)
		scores = p.probabilities
	}
	for _, x := range scores {
		p.out.number(x)
	}
}

// writeLabels separates them as the training data did.
func (p *Predictions) writeLabels(scores []float64) {
	labels, separator := []string{}, ","
	if t := p.model.Schema.Coding().Table; t != nil {
		separator = t.LabelSeparator
	}
	p.items = p.model.Chosen(p.items, scores)
	for _, item := range p.items {
		labels = append(labels, p.model.Classes()[item.At])
	}
	p.out.list(labels, separator)
}

func (p *Predictions) writeReasons(x kernel.Row, offset float64, scores []float64, hashedNames map[uint32]string) {
	if p.explainer == nil {
		p.explainer = effect.NewExplainer(p.model)
	}
	score := 0
	if len(scores) > 1 {
		score = p.model.Class(scores)
	}
	reasons := p.explainer.Explain(x, offset, score)
	for place := range p.Explain {
		if place < len(reasons) {
			p.out.text(p.explainer.Name(reasons[place], hashedNames))
			p.out.number(reasons[place].Amount)
		} else {
			p.out.none()
			p.out.none()
		}
	}
}
