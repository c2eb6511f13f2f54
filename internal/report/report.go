// Package report describes a model, and how it does on some data, in one self-contained web page.
package report

import (
	_ "embed"
	"html/template"
	"io"
	"math"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/spec"
)

//go:embed page.html
var pageHTML string

// A Page is what a report says. Facts are pairs of a name and its value.
type Page struct {
	Title                  string
	Model                  *model.Model
	Fit, Columns, Measures [][2]string
	// Data, if not nil, is what the model made of the rows of DataName, and Metrics are of those.
	Data     *Tally
	DataName string
	Metrics  spec.Metrics
	// IsBrief leaves only a fragment for another page, with the headline, the drivers and the fit.
	IsBrief bool
}

// Write writes the page. It has no script, and loads nothing.
func (p Page) Write(w io.Writer) error {
	t, err := template.New("page").Parse(pageHTML)
	if err != nil {
		return err
	}
	view := struct {
		Page
		Headline                headline
		Drivers                 drivers
		Uncertainty             *uncertainty
		FitFigures, DataFigures []*figure
		Strongest               []ranking
		ScoresLeftOut           int
		Confusion               *confusion
		Thresholds              *thresholds
	}{Page: p, Headline: p.headline(), Drivers: driversOf(p.Model), Uncertainty: uncertaintyOf(p.Model), FitFigures: fitFigures(p.Model)}
	if view.Drivers.needsFeatures {
		shown := p.Model.ShownScores(mostRankings)
		for _, score := range shown[:min(len(shown), mostRankings)] {
			view.Strongest = append(view.Strongest, strongest(p.Model, score))
		}
		view.ScoresLeftOut = p.Model.Scores() - len(view.Strongest)
	}
	if p.Data != nil {
		view.DataFigures = p.Data.figures()
		view.Confusion = p.Data.confusion()
		view.Thresholds = p.Data.thresholds()
	}
	if p.IsBrief {
		return t.ExecuteTemplate(w, "brief", view)
	}
	return t.Execute(w, view)
}

// These keep the list of the strongest features to a few screens.
const (
	mostRankings = 12
	barsAlone    = 15 // for a model with one score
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
	case m.IsBinary():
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
			Weight:   text.Signed(t.Weight),
			Percent:  percent(share),
			Negative: t.Strength < 0,
		})
	}
	return r
}

// percent returns a share as the length of a bar, which is 0 if there is no share.
func percent(share float64) int {
	if !(share > 0) {
		return 0
	}
	return int(math.Round(100 * min(share, 1)))
}
