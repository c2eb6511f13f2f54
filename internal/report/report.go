// Package report describes a model, and how it does on some data, in one self-contained web page.
package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model"
)

//go:embed page.html
var pageHTML string

// A Page is what a report says. Facts are pairs of a name and its value.
type Page struct {
	Title                  string
	Model                  *model.Model
	Fit, Columns, Measures [][2]string
	// Data, if not nil, is what the model made of the rows of DataName.
	Data     *Tally
	DataName string
}

// Write writes the page. It has no script, and loads nothing.
func (p Page) Write(w io.Writer) error {
	t, err := template.New("page").Parse(pageHTML)
	if err != nil {
		return err
	}
	view := struct {
		Page
		FitFigures, DataFigures []*figure
		Strongest               []ranking
		ScoresLeftOut           int
		Confusion               *confusion
	}{Page: p, FitFigures: fitFigures(p.Model)}
	for score := range min(p.Model.Scores(), mostRankings) {
		view.Strongest = append(view.Strongest, strongest(p.Model, score))
	}
	view.ScoresLeftOut = p.Model.Scores() - len(view.Strongest)
	if p.Data != nil {
		view.DataFigures = p.Data.figures()
		view.Confusion = p.Data.confusion()
	}
	return t.Execute(w, view)
}

// These keep the list of the strongest features to a few screens.
const (
	mostRankings = 12
	barsAlone    = 20 // for a model with one score
	barsPerClass = 10
)

// A ranking is the strongest features of one score.
type ranking struct {
	Title string
	Bars  []bar
}

type bar struct {
	Feature, Weight string
	Percent         int
	Negative        bool
}

func strongest(m *model.Model, score int) ranking {
	var r ranking
	bars := barsAlone
	switch classes := m.Classes(); {
	case len(classes) == 2:
		r.Title = "Above 0 favours " + text.Plain(classes[1])
	case classes != nil:
		r.Title = text.Plain(classes[score])
		bars = barsPerClass
	}
	terms := m.Strongest(score, bars)
	for _, t := range terms {
		share := math.Abs(t.Strength / terms[0].Strength)
		r.Bars = append(r.Bars, bar{
			Feature:  t.Feature,
			Weight:   fmt.Sprintf("%+.4g", t.Weight),
			Percent:  int(math.Round(100 * share)),
			Negative: t.Strength < 0,
		})
	}
	return r
}
