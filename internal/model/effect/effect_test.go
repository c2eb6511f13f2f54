package effect_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/effect"
	"github.com/descent/descent/internal/testkit/fittest"
	"github.com/descent/descent/internal/testkit/naive"
)

// grid has y = f(x, z) for x and z in 0…4, under two plans. Plan b has a quarter of the rows, and adds 3.
func grid(f func(x, z float64) float64) []string {
	lines := []string{"x,z,plan,y"}
	for k := range 200 {
		x, z, plan := float64(k%5), float64(k/5%5), k/25%4/3
		lines = append(lines, fmt.Sprintf("%v,%v,%c,%v", x, z, 'a'+plan, f(x, z)+float64(3*plan)))
	}
	return lines
}

var exact = descent.Options{Task: descent.Regress, Penalty: descent.L2(1e-10)}

func named(t *testing.T, m *model.Model, name string) effect.Effect {
	t.Helper()
	all := effect.All(m)
	at := slices.IndexFunc(all, func(e effect.Effect) bool { return e.Name == name })
	if at < 0 {
		t.Fatalf("there is no effect of %s", name)
	}
	return all[at]
}

func TestALinearModelIsExplainedFromItsMeans(t *testing.T) {
	m, rows := fittest.Train(t, grid(func(x, z float64) float64 { return 2*x - z/4 }), datafile.Options{}, exact)
	explainer := effect.NewExplainer(m)
	var names []string
	var amounts []float64
	for _, r := range explainer.Explain(rows.Blocks()[0].Row(4), 0, 0) { // x = 4, z = 0, plan a
		names, amounts = append(names, explainer.Name(r, nil)), append(amounts, r.Amount)
	}
	if !slices.Equal(names, []string{"x", "plan=a", "z"}) {
		t.Errorf("the reasons are %v", names)
	}
	naive.CheckNear(t, "the amounts", amounts, []float64{4, -0.75, 0.5}, 1e-6)

	x, plan := named(t, m, "x"), named(t, m, "plan")
	naive.CheckNear(t, "the importances", []float64{x.Importance, plan.Importance}, []float64{2 * math.Sqrt2, 0.75 * math.Sqrt(3)}, 1e-6)
	naive.CheckNear(t, "the effects", slices.Concat(x.Values[0], plan.Values[0], plan.Axes[0].Shares), []float64{-4, 4, -0.75, 2.25, 0.75, 0.25}, 1e-6)
}

// x·z = (x − 2)(z − 2) + 2(x − 2) + 2(z − 2) + 4.
func TestAPairHasOnlyWhatItsColumnsDoTogether(t *testing.T) {
	m, _ := fittest.Train(t, grid(func(x, z float64) float64 { return x * z }), datafile.Options{Expand: []string{"pairs"}, Ignore: []string{"plan"}}, exact)
	naive.CheckNear(t, "x", named(t, m, "x").Values[0], []float64{-4, -2, 0, 2, 4}, 1e-4)
	naive.CheckNear(t, "the pair at x = 0", named(t, m, "x*z").Values[0][:5], []float64{4, 2, 0, -2, -4}, 1e-4)
}

func TestAStraightCurveGoesOnBeyondItsKnots(t *testing.T) {
	m, _ := fittest.Train(t, grid(func(x, _ float64) float64 { return 2 * x }), datafile.Options{Expand: []string{"curves"}}, exact)
	for x, want := range map[string]float64{"-3": -6, "9": 18} {
		var p descent.Prediction
		if err := model.Wrap[descent.Model](m).PredictRecord(&p, map[string]string{"x": x, "z": "1", "plan": "a"}); err != nil || math.Abs(p.Value-want) > 1e-3 {
			t.Errorf("at %s it predicts %v, not %v (%v)", x, p.Value, want, err)
		}
	}
}

// x has the deviation √2, and a fifth of the rows at each of five values.
func TestTheImportanceAndHistogramAmongSeveralClasses(t *testing.T) {
	lines := grid(func(x, z float64) float64 { return math.Floor((x + z) / 3) })
	m, _ := fittest.Train(t, lines, datafile.Options{Ignore: []string{"plan"}}, descent.Options{Task: descent.Classify})
	squares := 0.0
	for k := range m.Classes() {
		slope := maps.Collect(model.Wrap[descent.Model](m).Weights(k))["x"]
		squares += 2 * slope * slope / float64(len(m.Classes()))
	}
	naive.CheckNear(t, "the importance", []float64{named(t, m, "x").Importance}, []float64{math.Sqrt(squares)}, 1e-6)
	for _, part := range m.Parts {
		if shares := slices.DeleteFunc(part.Histogram.Shares, func(share float32) bool { return math.Abs(float64(share)-0.2) > 1e-5 }); len(shares) != 5 {
			t.Errorf("%d bins have a fifth of the rows", len(shares))
		}
	}
}
