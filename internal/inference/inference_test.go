package inference_test

import (
	"math"
	"slices"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/testkit/fittest"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// The line through these is y = 0.5 + 1.5x. Its residuals are ½, −1, ½, ½, −1, ½, and Σ(x − x̄)² = 4.
var line = []string{"x,g,y", "0,a,1", "1,a,1", "2,b,4", "0,b,1", "1,c,1", "2,c,4"}

func slopeOf(t *testing.T, lines []string, read datafile.Options, opts descent.Options) (spec.Estimate, model.Inference) {
	t.Helper()
	opts.Penalty = descent.L2(0)
	m, _ := fittest.Train(t, lines, read, opts)
	return m.Infer().Coefficients[1], m.Infer()
}

func TestLeastSquaresByHand(t *testing.T) {
	regress := descent.Options{Task: descent.Regress, Errors: descent.Classical}
	got, all := slopeOf(t, line, datafile.Options{Ignore: []string{"g"}}, regress)
	// s² = 3/4 on 4 degrees of freedom, for which P(|t| > √12) = 1 − (9/8)·√(3/4), and t's 97.5% point is 2.7764451.
	se := math.Sqrt(0.75 / 4)
	naive.CheckNear(t, "classical", []float64{got.Weight, got.StandardError, all.Dispersion, got.PValue, got.High, got.Low},
		[]float64{1.5, se, 0.75, 1 - 9.0/8*math.Sqrt(0.75), 1.5 + 2.7764451*se, 1.5 - 2.7764451*se}, 1e-6)

	// Only the four outer rows move the slope. Each has the influence 1/4 and the leverage 1/6 + 1/4.
	regress.Errors = descent.Robust
	got, _ = slopeOf(t, line, datafile.Options{Ignore: []string{"g"}}, regress)
	naive.CheckNear(t, "HC3", []float64{got.StandardError}, []float64{2 * 0.5 / 4 / (7.0 / 12)}, 1e-6)

	// The clusters move it by −1/8, 0 and 1/8. The correction is 3/2 · 5/4.
	got, all = slopeOf(t, line, datafile.Options{Group: "g"}, regress)
	naive.CheckNear(t, "clustered", []float64{got.StandardError, float64(all.Clusters)}, []float64{math.Sqrt(15.0 / 8 * 2 / 64), 3}, 1e-6)
}

// Woolf's formula: a log odds ratio has the variance 1/a + 1/b + 1/c + 1/d.
func TestAnOddsRatio(t *testing.T) {
	table := []string{"arm,n,y", "a,30,no", "a,10,yes", "b,20,no", "b,40,yes"}
	got, _ := slopeOf(t, table, datafile.Options{Frequency: "n"}, descent.Options{Errors: descent.Classical})
	se := math.Sqrt(1.0/30 + 1.0/10 + 1.0/20 + 1.0/40)
	naive.CheckNear(t, got.Feature, []float64{*got.Ratio, got.StandardError, 1e4 * got.PValue}, []float64{6, se, 1e4 * math.Erfc(math.Log(6)/se/math.Sqrt2)}, 1e-6)
}

func TestACollinearColumnGivesItsWeightToTheEarlierOne(t *testing.T) {
	table := []string{"x,twice,y", "0,0,1", "1,2,1", "2,4,4", "0,0,1", "1,2,1", "2,4,4"}
	got, all := slopeOf(t, table, datafile.Options{}, descent.Options{Task: descent.Regress})
	if math.Abs(got.Weight-1.5) > 1e-6 || !slices.Equal(all.Collinear, []string{"twice"}) {
		t.Errorf("the slope is %v, and the collinear features %v", got.Weight, all.Collinear)
	}
}

// The groups' means are 2 and 4, and Pearson's statistic Σ(y − μ)²/μ^1.5 has 3 degrees of freedom.
func TestATweedieDispersion(t *testing.T) {
	_, all := slopeOf(t, []string{"g,y", "a,1", "a,3", "b,2", "b,6", "b,4"}, datafile.Options{}, descent.Options{Loss: loss.Tweedie{Power: 1.5}, Errors: descent.Classical})
	naive.CheckNear(t, "the dispersion", []float64{all.Dispersion}, []float64{(2/math.Pow(2, 1.5) + 1) / 3}, 1e-6)
}
