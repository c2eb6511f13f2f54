package report

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/testkit/modeltest"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

func tallyOf(t *testing.T, l loss.Loss, classes []string, rows []modeltest.Row) *Tally {
	t.Helper()
	m, data := modeltest.Scoring(t, l, classes, rows)
	tally := NewTally(m)
	if err := tally.Add(data); err != nil {
		t.Fatal(err)
	}
	return tally
}

func TestConfusionAndCalibrationCountRowsByWeight(t *testing.T) {
	tally := tallyOf(t, loss.Logistic{}, []string{"0", "1"}, []modeltest.Row{
		{Label: 1, Weight: 3, Scores: []float64{1}},
		{Label: 0, Weight: 1, Scores: []float64{1}},
		{Label: 0, Weight: 1.5, Scores: []float64{-2}},
		{Label: 9, Weight: 1, Scores: []float64{-2}}, // of no class
	})
	want := [][]confusionCell{{{"1.5", 60}, {"1", 40}}, {{"0", 0}, {"3", 100}}}
	if got := tally.confusion().Rows; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	points := tally.classes.reliability()
	if len(points) != 2 || points[0].Y != 0 || points[1].Y != 0.75 ||
		math.Abs(points[0].X-1/(1+math.Exp(2))) > 1e-12 || math.Abs(points[1].X-1/(1+math.Exp(-1))) > 1e-12 {
		t.Errorf("the calibration curve is %v", points)
	}
}

func TestConfusionLeavesOutTheRarestClasses(t *testing.T) {
	var classes []string
	counts := map[outcome]float64{}
	for class := range mostConfusionClasses + 2 {
		classes = append(classes, strconv.Itoa(class))
		counts[outcome{class, 0}] = float64(class)
	}
	if c := newConfusion(classes, counts); c.LeftOut != 2 || !reflect.DeepEqual(c.Classes, classes[2:]) {
		t.Errorf("shows %v, and leaves out %d", c.Classes, c.LeftOut)
	}
}

// Residuals that rise evenly through the file have a flat histogram, if the sample is uniform.
func TestResidualsAreSampledFromTheWholeFile(t *testing.T) {
	const rows = 20 * sampleSize
	s := newResidualSample()
	for row := range rows + 1 {
		s.add(5+float64(row)/rows, 5)
	}
	low, width, shares := s.bins()
	if len(s.points) != sampleSize || low != 0 || math.Abs(width*histogramBins-1) > 0.01 {
		t.Fatalf("%d points, in bins of %v from %v", len(s.points), width, low)
	}
	const share = 1.0 / histogramBins
	for bin, got := range shares {
		if math.Abs(got-share) > 5*math.Sqrt(share/sampleSize) {
			t.Errorf("bin %d has %v of the rows, want about %v", bin, got, share)
		}
	}
}

func TestAPageHasItsFiguresAndKeepsTextAsText(t *testing.T) {
	const markup = "<script>x</script>"
	rows := modeltest.Rows([]float64{0, 1}, []float64{0, 1})
	for _, c := range []struct {
		loss    loss.Loss
		classes []string
		figures []string
	}{
		{loss.Logistic{}, []string{"0", markup}, []string{"ROC", "Precision and recall", "Calibration"}},
		{loss.Hinge{}, []string{"0", "1"}, []string{"ROC", "Precision and recall", "Lift"}},
		{loss.Squared{}, nil, []string{"Residuals", "Sizes of the residuals"}}, // which are all 0
	} {
		tally := tallyOf(t, c.loss, c.classes, rows)
		tally.model.Histories = []model.History{{{1, 0.1}, {2, 0}}}
		tally.model.Fit.Tuning = &spec.Tuning{Metric: markup, Curve: []spec.Trial{{Lambda: 1, Mean: 1}}}
		var page strings.Builder
		if err := (Page{Title: markup, Model: tally.model, Data: tally, DataName: markup}).Write(&page); err != nil {
			t.Fatal(err)
		}
		html := page.String()
		figures := append([]string{"Convergence", "Tuning"}, c.figures...)
		for _, title := range figures {
			if !strings.Contains(html, "<h3>"+title+"</h3>") {
				t.Errorf("%s: no %s", c.loss.Name(), title)
			}
		}
		if got := strings.Count(html, "<svg "); got != len(figures) {
			t.Errorf("%s: %d charts, want %d", c.loss.Name(), got, len(figures))
		}
		for _, unwanted := range []string{"<script", "http:", "https:", "NaN", "ZgotmplZ"} {
			if strings.Contains(html, unwanted) {
				t.Errorf("%s: the page contains %q", c.loss.Name(), unwanted)
			}
		}
	}
}
