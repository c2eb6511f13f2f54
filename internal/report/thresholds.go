package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model/metrics"
	"github.com/descent/descent/internal/report/chart"
)

// actedOn are the shares of the rows, from the top of the ranking, that the table of thresholds shows.
var actedOn = []float64{0.01, 0.05, 0.1, 0.2, 0.3, 0.5}

// thresholds show what is gained by acting on the rows that a model of two classes ranks highest.
type thresholds struct {
	// Measure is "probability" or "score", and Own is the model's threshold.
	Positive, Measure, Own string
	Rows                   []threshold
	Lift                   *figure
}

type threshold struct{ Share, Threshold, Precision, Recall, Lift string }

// thresholds returns nil unless there are two classes, with rows of both.
func (t *Tally) thresholds() *thresholds {
	if !t.model.IsBinary() {
		return nil
	}
	const fineCuts = 10 * curvePoints
	cuts := t.classes.rankings[0].Cuts(fineCuts)
	if cuts == nil {
		return nil
	}
	fit := &t.model.Fit
	all, neutral := &thresholds{Positive: text.Plain(fit.Classes[t.model.Measured()]), Measure: "score"}, 0.0
	if t.model.HasProbabilities() {
		all.Measure, neutral = "probability", 0.5
	}
	// The model's own decisions are for its second class.
	forMeasured := func(decision float64) float64 { return neutral + t.model.MeasuredSign()*(decision-neutral) }
	all.Own = text.Round(forMeasured(*cmp.Or(fit.Threshold, &neutral)))
	for _, share := range actedOn {
		cut := cuts[slices.IndexFunc(cuts, func(c metrics.Cut) bool { return c.Share >= share })]
		all.Rows = append(all.Rows, threshold{
			Share: asPercent(cut.Share), Threshold: fmt.Sprintf("%.3g", forMeasured(t.model.Decision(t.model.MeasuredSign()*cut.Score))),
			Precision: asPercent(cut.Precision), Recall: asPercent(cut.Recall), Lift: fmt.Sprintf("%.1f×", cut.Recall/cut.Share),
		})
	}
	all.Rows = slices.Compact(all.Rows)

	all.Lift = &figure{
		Title:   "Lift",
		Chart:   unitSquare("share of rows acted on", "share of positives found"),
		Caption: "The dashed line is picking rows at random.",
	}
	gains := []chart.Point{{}}
	for _, cut := range t.classes.rankings[0].Cuts(curvePoints) {
		gains = append(gains, chart.Point{X: cut.Share, Y: cut.Recall})
	}
	all.Lift.diagonal()
	all.Lift.series("", chart.Blue, gains)
	return all
}

func asPercent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
