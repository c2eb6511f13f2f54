package calibrate

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/testkit/modeltest"
	"github.com/descent/descent/loss"
)

// With only two distinct scores the fit can meet Platt's targets exactly: 9/10 for
// the 8 positive rows, and 1/5 for the 3 negative ones. Their logits are ln 9 and −ln 4.
func TestSeparatedClassesGetPlattsTargetsAtAnyScale(t *testing.T) {
	for _, scale := range []float64{1e-6, 1, 1e6} {
		positives := Sample{scores: slices.Repeat([]float64{scale}, 8), weights: slices.Repeat([]float64{1}, 8), classes: slices.Repeat([]int{1}, 8)}
		negatives := Sample{scores: slices.Repeat([]float64{-scale}, 3), weights: []float64{1, 1, 1}, classes: []int{0, 0, 0}}
		c, err := Fit([]Sample{positives, negatives}, 2)
		if err != nil {
			t.Fatal(err)
		}
		if math.Abs(c.Slope*scale-math.Log(6)) > 1e-5 || math.Abs(c.Offsets[0]-math.Log(1.5)) > 1e-5 {
			t.Errorf("scale %g: got %+v, want a slope of ln 6 over the scale, and an offset of ln 1.5", scale, c)
		}
	}
}

// Each class has 5 rows that score 1 for it and 0 for the others. The targets are
// 6/8, 1/8 and 1/8, so e^slope = 6, and by symmetry the offsets are equal.
func TestThreeClassesShareOneSlope(t *testing.T) {
	var s Sample
	for row := range 15 {
		scores := make([]float64, 3)
		scores[row%3] = 1
		s.scores = append(s.scores, scores...)
		s.classes = append(s.classes, row%3)
		s.weights = append(s.weights, 1)
	}
	c, err := Fit([]Sample{s}, 3)
	if err != nil {
		t.Fatal(err)
	}
	if math.Abs(c.Slope-math.Log(6)) > 1e-5 || slices.Max(c.Offsets)-slices.Min(c.Offsets) > 1e-5 {
		t.Errorf("got %+v", c)
	}
}

func TestThinningKeepsEachClassesWeight(t *testing.T) {
	const common, rare = scoresPerClass + 2, 3
	labels := slices.Concat(make([]float64, common), []float64{1, 1, 1, 7}) // 7 is no class
	m, rows := modeltest.Scoring(t, loss.Hinge{}, []string{"0", "1"}, modeltest.Rows(labels, slices.Repeat([]float64{1}, len(labels))))
	var s Sample
	if err := s.Add(m, rows); err != nil {
		t.Fatal(err)
	}
	weights := make([]float64, 2)
	for i, class := range s.classes {
		weights[class] += s.weights[i]
	}
	if !floats.Equal(weights, []float64{common, rare}) || len(s.classes) > scoresPerClass {
		t.Errorf("kept %d rows, of weights %v", len(s.classes), weights)
	}
}

func TestNoRowsCannotBeCalibrated(t *testing.T) {
	if c, err := Fit(nil, 2); err == nil {
		t.Errorf("got %+v", c)
	}
}
