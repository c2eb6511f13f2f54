package report

import (
	"fmt"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/model"
)

const (
	// mostEstimates fill about a screen.
	mostEstimates = 30
	// shownLevel is that of the prediction interval that is described.
	shownLevel = 0.9
)

// uncertainty is how sure a model's weights and predictions are.
type uncertainty struct {
	RatioName string
	Estimates []estimate
	Hidden    int
	Notes     [][2]string
}

type estimate struct {
	Feature, Weight, Error, PValue, Interval, Ratio string
	// IsUnclear says that the interval holds 0.
	IsUnclear bool
}

func uncertaintyOf(m *model.Model) *uncertainty {
	u, inference := &uncertainty{RatioName: m.RatioName()}, m.Infer()
	for _, c := range inference.MostSignificant(mostEstimates) {
		u.Estimates = append(u.Estimates, estimate{
			Feature: c.Feature, Weight: text.Signed(c.Weight), Error: text.Round(c.StandardError), PValue: c.PValueText(),
			Interval: text.Signed(c.Low) + " to " + text.Signed(c.High), Ratio: c.RatioText(), IsUnclear: c.Low <= 0 && 0 <= c.High,
		})
	}
	u.Hidden = len(inference.Coefficients) - len(u.Estimates)
	if interval, err := m.Interval(shownLevel); err == nil {
		u.Notes = append(u.Notes, [2]string{"predictions", describeInterval(m, interval)})
	}
	switch {
	case inference.Void == "":
		u.Notes = append(u.Notes, m.InferenceNotes()...)
	case m.Loss.Profile().Family != nil:
		u.Notes = append(u.Notes, [2]string{"standard errors", "none, since " + inference.Void})
	}
	if u.Estimates == nil && u.Notes == nil {
		return nil
	}
	return u
}

// describeInterval gives it for a row whose standardised features are all 0.
func describeInterval(m *model.Model, interval model.Interval) string {
	score := []float64{0}
	m.ScoreRow(score, kernel.Row{})
	prediction := m.Value(score[0])
	lower, upper := interval.Around(prediction)
	return fmt.Sprintf("where %s is predicted, %.0f%% of targets lie from %s to %s, going by the held-out rows",
		text.Round(prediction), 100*shownLevel, text.Round(lower), text.Round(upper))
}
